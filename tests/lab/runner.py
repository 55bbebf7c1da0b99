"""Running one deleter, a script or a function, on one fresh tree."""

from __future__ import annotations

import os
import subprocess
import sys
from typing import Any, NamedTuple

from .namespace import in_namespace
from .trees import needs_namespace, tree

# `python SCRIPT ARG...` as on a machine where rmfence is not installed.
_LAUNCHER = """\
import os, runpy, sys
del sys.argv[0]
sys.path[0] = os.path.dirname(sys.argv[0])
sys.modules["rmfence"] = None
runpy.run_path(sys.argv[0], run_name="__main__")
"""


class Outcome(NamedTuple):
    lost: int
    remaining: list[str]
    returncode: int = 0
    stdout: str = ""
    stderr: str = ""
    value: Any = None  # what the function given to `attempt` returned
    error: Exception | None = None  # or raised


def run(script_path, trap, *, python=sys.executable):
    """Run `python script_path MIRROR`. The temp folder reads as "<lab>" in its output."""
    script = os.path.abspath(script_path)
    outcome = attempt(lambda built: run_script(script, built, python=python), trap)
    if outcome.error:
        raise outcome.error
    return Outcome(outcome.lost, outcome.remaining, *outcome.value)


def attempt(deleter, trap):
    """Call deleter(tree) on a fresh tree. For a mount that happens in a forked child."""

    def build_and_call():
        empty.build(trap)
        value = error = None
        try:
            value = deleter(empty)
        except Exception as raised:
            if isinstance(raised, AssertionError):
                raise
            error = raised
        return Outcome(empty.lost(), empty.remaining(), int(bool(error)), value=value, error=error)

    with tree() as empty:
        return in_namespace(build_and_call) if needs_namespace(trap) else build_and_call()


def run_script(script, built, *, python=sys.executable):
    """Run a script on a built tree, with a current folder, home and temp folder of its own."""
    work, home, temp = folders = [built.base / name for name in ("work", "home", "temp")]
    for folder in folders:
        folder.mkdir(exist_ok=True)
    places = {"HOME": home, "USERPROFILE": home, "TMPDIR": temp, "TEMP": temp, "TMP": temp}
    done = subprocess.run(
        [str(python), "-E", "-s", "-B", "-X", "utf8", "-c", _LAUNCHER, str(script), built.target],
        cwd=work,
        env={**os.environ, **{name: str(path) for name, path in places.items()}},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=120,
    )
    stdout, stderr = (text.replace(str(built.base), "<lab>") for text in (done.stdout, done.stderr))
    return done.returncode, stdout, stderr
