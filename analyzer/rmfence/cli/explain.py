"""`rmfence explain`, and the Markdown that it shares with the rule pages."""

import argparse

from rmfence.cli import CLEAN, UsageError
from rmfence.model.source import Language
from rmfence.rules import RULES
from rmfence.rules.rule import Rule

_LANGUAGES = {
    Language.PYTHON: "Python",
    Language.SH: "Shell",
    Language.POWERSHELL: "PowerShell",
    Language.BATCH: "Batch",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "code", nargs="?", metavar="CODE", help="a rule's code or name; leave it out for a list"
    )


def run(arguments: argparse.Namespace) -> int:
    print(_listing() if arguments.code is None else page(_find(arguments.code)), end="")
    return CLEAN


def page(rule: Rule) -> str:
    """One rule in Markdown that also reads well in a terminal."""
    default = "on" if rule.on_by_default else "off"
    blocks = [
        f"# {rule.code}: {rule.name}",
        rule.summary,
        f"- Severity: {rule.severities}\n- Default: {default}",
        rule.explanation.strip(),
        "## What to do",
        _advice(rule),
    ]
    for example in rule.examples:
        blocks.append(f"## Example in {_LANGUAGES[example.language]}")
        for caption, code in (("Reported:", example.bad), ("Passes:", example.good)):
            blocks += [caption, f"```{example.language.value}\n{code.rstrip()}\n```"]
    return "\n\n".join(blocks) + "\n"


def _advice(rule: Rule) -> str:
    """One line for each piece of advice, with the languages that share it."""
    languages: dict[str, list[str]] = {}
    for language, name in _LANGUAGES.items():
        languages.setdefault(rule.help[language], []).append(name)
    return "\n".join(f"- {', '.join(names)}: {text}" for text, names in languages.items())


def _listing() -> str:
    width = max(len(rule.name) for rule in RULES.values())
    return "".join(f"{rule.code}  {rule.name:{width}}  {rule.summary}\n" for rule in RULES.values())


def _find(word: str) -> Rule:
    spellings = {key.lower(): rule for rule in RULES.values() for key in (rule.code, rule.name)}
    if rule := spellings.get(word.lower()):
        return rule
    from difflib import get_close_matches

    hint = "`rmfence explain` lists the rules"
    if close := get_close_matches(word.lower(), spellings, n=1):
        rule = spellings[close[0]]
        hint = f"did you mean `{rule.code}` ({rule.name})?"
    raise UsageError(f"unknown rule `{word}`; {hint}")
