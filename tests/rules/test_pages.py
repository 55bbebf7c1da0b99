import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "scripts" / "generate_docs.py"


def generate(*arguments):
    return subprocess.run([sys.executable, SCRIPT, *arguments], capture_output=True, text=True)


def test_pages_are_current():
    check = generate("--check")
    assert check.returncode == 0, check.stdout + check.stderr


def test_changed_missing_and_left_over_pages_are_stale_until_generated(tmp_path):
    generate("--docs", tmp_path)
    (tmp_path / "rules/RMF101.md").write_text("old")
    (tmp_path / "rules/RMF102.md").unlink()
    (tmp_path / "rules/RMF000.md").write_text("a rule that is gone")
    check = generate("--docs", tmp_path, "--check")
    named = [Path(line.partition(" is stale")[0]).stem for line in check.stdout.splitlines()]
    assert (check.returncode, named) == (1, ["RMF000", "RMF101", "RMF102"])
    generate("--docs", tmp_path)
    assert generate("--docs", tmp_path, "--check").returncode == 0
