"""`rmfence check --fix`, then the script really run against each trap."""

import subprocess
import sys
from pathlib import Path

import pytest

import lab
import rmfence

pytestmark = pytest.mark.junction

WALK = """\
import os
import sys

mirror = sys.argv[1]
removed = 0
for folder, _, names in os.walk(mirror, followlinks=False):
    for name in names:
        path = os.path.join(folder, name)
        if not os.path.islink(path):
            os.remove(path)
            removed += 1
print("removed", removed)
"""
RMTREE = """\
import shutil
import sys

shutil.rmtree(sys.argv[1])
print("done")
"""
# Each script, and the traps through which it loses every live file until it is fixed.
SCRIPTS = {"walk": (WALK, {"bind", "junction"}), "rmtree": (RMTREE, {"bind"})}


def check(folder, *arguments):
    source_root = str(Path(rmfence.__file__).parent.parent)
    code = (
        f"import sys; sys.path.insert(0, {source_root!r}); import rmfence.cli as c; exit(c.main())"
    )
    command = [sys.executable, "-c", code, "check", *arguments]
    return subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)


@pytest.fixture(scope="module", params=SCRIPTS)
def script(request, tmp_path_factory):
    """The script as written, the script as fixed, and the traps that the first falls into."""
    text, harmful = SCRIPTS[request.param]
    before, after = (tmp_path_factory.mktemp(name) / "cleanup.py" for name in ("before", "after"))
    before.write_text(text)
    after.write_text(text)
    done = check(after.parent, "--fix", "cleanup.py")
    assert done.returncode == 0, done
    return before, after, harmful


@pytest.mark.parametrize("trap", lab.TRAPS)
def test_fix_saves_the_live_files(script, trap):
    before, after, harmful = script
    assert lab.run(before, trap).lost == (50 if trap in harmful else 0)
    outcome = lab.run(after, trap)
    assert outcome.lost == 0
    # A script that merely crashed would lose nothing too.
    if outcome.returncode:
        assert "UnsafeDeletionError" in outcome.stderr
    else:
        assert not set(lab.JUNK_FILES) & set(outcome.remaining)


def test_fix_changes_nothing_without_a_trap(script):
    before, after, _ = script
    outcome = lab.run(after, "none")
    assert outcome == lab.run(before, "none")
    assert outcome.returncode == 0
    assert not set(lab.JUNK_FILES) & set(outcome.remaining)


def test_second_run_finds_nothing_and_changes_nothing(script):
    folder = script[1].parent
    files = {path.name: path.read_bytes() for path in folder.iterdir()}
    assert files.keys() == {"cleanup.py", "safe_delete.py"}
    assert check(folder, "--fix", "--fail-on", "note", ".").returncode == 0
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == files
