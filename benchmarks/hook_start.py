"""Wall time of one call of `rmfence-hook`, against `python -c pass`. No command is ever run.

Start it with the Python of an ordinary install (`pip install .`), whose bytecode is compiled.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

ROUTINE = Path(__file__).parents[1] / "tests/agents/routine_commands.txt"
GROUPS = {
    "routine": [
        "git status",
        "ls -la src/ && cat src/app.py | head -n 40",
        "grep -rn 'rm -rf' src/ --include='*.py' | wc -l",
        'git add -A && git commit -m "Clean up the parser; run it twice"',
        "cd src && pytest -q tests/test_app.py 2>&1 | tail -20",
        'echo "$PATH" > /dev/null; cargo build --release',
        "python -m pytest -x -q",
    ],
    "deletes": ["rm -rf build"],
    "script": ["bash clean.sh", "python clean.py"],
}
PROJECT = {
    "clean.py": "import shutil\n\nshutil.rmtree('build')\n",
    "clean.sh": "#!/bin/sh\nset -e\nrm -rf build\n",
    "pyproject.toml": "[project]\nname = 'app'\n",
    "src/app.py": "print('hello')\n",
    ".gitignore": "build\n",
    **{f"build/part{number}.o": "" for number in range(20)},
}


def make_project(folder: Path) -> None:
    for name, text in PROJECT.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for words in (["init", "-q"], ["add", "-A"], [*identity, "commit", "-qm", "Start"]):
        subprocess.run(["git", *words], cwd=folder, check=True)


def seconds(program: list[str], payload: bytes, environment: dict[str, str]) -> float:
    start = time.perf_counter()
    done = subprocess.run(program, input=payload, env=environment, capture_output=True, check=True)
    elapsed = time.perf_counter() - start
    if b"could not check" in done.stdout or b"rmfence failed" in done.stdout:
        sys.exit(done.stdout.decode())
    return elapsed


def ratio(hook: str, command: str, base: Path, rounds: int) -> float:
    """The two take turns, so that a busy machine slows both."""
    call = {"cwd": str(base / "project"), "tool_name": "Bash", "tool_input": {"command": command}}
    payload = json.dumps({"hook_event_name": "PreToolUse", **call}).encode()
    environment = {name: text for name, text in os.environ.items() if not name.startswith("PYTHON")}
    environment |= dict.fromkeys(("HOME", "USERPROFILE", "XDG_STATE_HOME"), str(base / "home"))
    programs = ([hook], [sys.executable, "-c", "pass"])
    pairs = [[seconds(each, payload, environment) for each in programs] for _ in range(rounds)]
    ours, bare = map(statistics.median, zip(*pairs, strict=True))
    return ours / bare


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=31)
    parser.add_argument("--all", action="store_true", help=f"also time each line of {ROUTINE.name}")
    options = parser.parse_args()
    hook = shutil.which("rmfence-hook", path=sysconfig.get_path("scripts"))
    if hook is None:
        sys.exit(f"rmfence is not installed for {sys.executable}")
    with tempfile.TemporaryDirectory() as folder:
        base = Path(folder)
        make_project(base / "project")
        for group, commands in GROUPS.items():
            for command in commands:
                print(f"{ratio(hook, command, base, options.rounds):5.1f}x  {group:8} {command}")
        if options.all:
            ratios = [ratio(hook, line, base, 5) for line in ROUTINE.read_text().splitlines()]
            quick = sum(each <= 2.5 for each in ratios)
            print(f"{statistics.median(ratios):5.1f}x  median of {len(ratios)} lines", end="; ")
            print(f"{quick} at most 2.5x; the slowest {max(ratios):.1f}x")


if __name__ == "__main__":
    main()
