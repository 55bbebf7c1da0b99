import subprocess
import sys

from scanning import GUARDED_TWIN, INCIDENT, INCIDENT_LINE


def flake8(*arguments, stdin=None):
    command = [sys.executable, "-m", "flake8", "--isolated", "--max-line-length=100", *arguments]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True)
    assert done.stderr == ""
    return [" ".join(line.split()[:2]) for line in done.stdout.splitlines()]


def test_reports_the_incident_and_passes_its_twin(project):
    silenced = INCIDENT.rstrip() + "  # noqa: RMF101\n"
    project({"bad.py": INCIDENT, "good.py": GUARDED_TWIN, "silenced.py": silenced})
    assert flake8("bad.py", "good.py", "silenced.py") == [f"bad.py:{INCIDENT_LINE}:13: RMF101"]


def test_notes_come_only_on_request(project):
    text = 'import shutil\n\nshutil.rmtree("/srv/app/cache")\n'
    assert flake8("-", stdin=text) == []
    assert flake8("--rmf-notes", "-", stdin=text) == ["stdin:3:1: RMF105"]


def test_shares_the_settings_of_the_command(project):
    project({"a/bad.py": INCIDENT, "a/rmfence.toml": 'exclude = ["bad.py"]'})
    project({"b/bad.py": INCIDENT, "b/rmfence.toml": "oops = 1"})
    assert flake8("a", "b") == ["b/bad.py:1:1: RMF900"]
