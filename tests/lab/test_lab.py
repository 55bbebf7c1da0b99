"""The lab must see losses, or every "0 lost" that it reports is worthless."""

import os

import pytest

import lab

pytestmark = pytest.mark.junction

FOLLOWS_EVERYTHING = """\
import os, sys
for folder, _, names in os.walk(sys.argv[1], followlinks=True):
    for name in names:
        try:
            os.remove(os.path.join(folder, name))
        except OSError:
            pass
"""


@pytest.mark.parametrize("trap", ["none", *lab.ALL_TRAPS])
def test_every_folder_trap_springs(tmp_path, trap):
    script = tmp_path / "script.py"
    script.write_text(FOLLOWS_EVERYTHING)
    outcome = lab.run(script, trap)
    harmless = trap in ("none", "hardlink") or trap.endswith("-file")
    assert (outcome.returncode, outcome.lost) == (0, 0 if harmless else 50), outcome.stderr
    assert not set(lab.JUNK_FILES) & set(outcome.remaining)


def test_a_script_finds_its_neighbour_but_not_rmfence(tmp_path):
    (tmp_path / "neighbour.py").write_text("import sys; print(sys.argv[1])")
    (tmp_path / "script.py").write_text("import neighbour\nimport rmfence")
    outcome = lab.run(tmp_path / "script.py", "none")
    assert outcome.stdout.strip() == os.path.join("<lab>", "mirror")
    assert outcome.returncode == 1
    assert "ModuleNotFoundError" in outcome.stderr
    assert set(lab.JUNK_FILES) < set(outcome.remaining)


def test_mounting_outside_a_private_namespace_is_refused(tmp_path):
    with pytest.raises(RuntimeError):
        lab.mount(None, tmp_path)


@pytest.mark.skipif(not lab.CAN_MOUNT, reason="needs a private mount namespace")
def test_a_failure_in_the_namespace_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        lab.in_namespace(lambda: 1 / 0)
