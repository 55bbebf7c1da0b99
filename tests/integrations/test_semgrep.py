import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from scanning import GUARDED_TWIN, INCIDENT, INCIDENT_LINE

RULES = Path(__file__).resolve().parents[2] / "semgrep-rules"
SEMGREP = os.environ.get("RMFENCE_SEMGREP") or shutil.which("semgrep")

pytestmark = pytest.mark.skipif(
    not SEMGREP, reason="needs Semgrep on PATH or in RMFENCE_SEMGREP; .ci/run installs it"
)


def semgrep(folder, *arguments):
    done = subprocess.run(
        [SEMGREP, "scan", "--metrics=off", "--disable-version-check", "--json", *arguments],
        env={
            **os.environ,
            "PATH": os.pathsep.join([os.path.dirname(SEMGREP), os.environ["PATH"]]),
            "SEMGREP_SETTINGS_FILE": str(folder / "settings.yml"),
            "SEMGREP_LOG_FILE": str(folder / "semgrep.log"),
        },
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def test_reports_the_incident_and_passes_its_twin(project):
    folder = project({"bad.py": INCIDENT, "good.py": GUARDED_TWIN})
    report = semgrep(folder, "--config", RULES, "bad.py", "good.py")
    assert sorted(report["paths"]["scanned"]) == ["bad.py", "good.py"]
    assert [
        (found["path"], found["start"]["line"], found["extra"]["metadata"]["rmfence-code"])
        for found in report["results"]
    ] == [("bad.py", INCIDENT_LINE, "RMF101")]


def test_every_rule_passes_its_fixtures(tmp_path):
    results = semgrep(tmp_path, "--test", RULES)["results"]
    passed = {
        rule
        for file in results.values()
        for rule, check in file["checks"].items()
        if check["passed"]
    }
    # Semgrep exits 0 when it finds no fixture, so the rules are counted.
    assert passed == {path.stem for path in RULES.glob("*.yaml")} != set()
