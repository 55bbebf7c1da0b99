"""Write docs/rules.md and docs/rules/ from the rules' own modules."""

import argparse
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "analyzer"))

from rmfence.cli.explain import page  # noqa: E402
from rmfence.rules import RULES  # noqa: E402

NOTICE = "<!-- Generated from analyzer/rmfence/rules/ by scripts/generate_docs.py. -->\n\n"
INDEX = """\
# Rules

A deletion gets one finding: of the rules that apply, the most severe. Errors and warnings fail a
run by default, and notes do not. `rmfence explain CODE` prints a rule's page.
[Which deleters cross which links](deleters.md) gives the evidence behind the rules.

| Code | Name | Reports | Severity |
|---|---|---|---|
"""


def pages() -> dict[str, str]:
    """The text of each page, by its path under docs/."""
    rows = "".join(
        f"| [{code}](rules/{code}.md) | {rule.name} | {_cell(rule.summary)} "
        f"| {_cell(rule.severities)} |\n"
        for code, rule in RULES.items()
    )
    texts = {"rules.md": INDEX + rows} | {f"rules/{c}.md": page(r) for c, r in RULES.items()}
    return {name: NOTICE + text for name, text in texts.items()}


def _cell(text: str) -> str:
    return text.replace("|", "\\|")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; exit 1 if stale")
    parser.add_argument("--docs", type=Path, default=ROOT / "docs", help="the folder of the pages")
    arguments = parser.parse_args()
    wanted = {arguments.docs / name: text for name, text in pages().items()}
    present = {*arguments.docs.glob("rules.md"), *arguments.docs.glob("rules/RMF*.md")}
    saved = {path: path.read_text(encoding="utf-8") for path in present}
    stale = sorted(path for path in {*wanted, *saved} if wanted.get(path) != saved.get(path))
    for path in stale:
        if arguments.check:
            print(f"{path} is stale: run `python scripts/generate_docs.py`")
        elif path in wanted:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(wanted[path], encoding="utf-8", newline="\n")
        else:
            path.unlink()
    return 1 if arguments.check and stale else 0


if __name__ == "__main__":
    sys.exit(main())
