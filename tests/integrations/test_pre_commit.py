import os
import shutil
import subprocess
import sys
from pathlib import Path

from scanning import GUARDED_TWIN, INCIDENT, INCIDENT_LINE

ROOT = Path(__file__).resolve().parents[2]


def commit_all(folder):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Add files"]):
        subprocess.run(["git", *command], cwd=folder, check=True)
    return subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=folder, text=True).strip()


def test_hooks_install_report_the_incident_and_fix_it(project):
    base = project({"work/bad.py": INCIDENT, "work/good.py": GUARDED_TWIN})
    hooks, work = base / "hooks", base / "work"
    shutil.copytree(ROOT / "analyzer", hooks / "analyzer", ignore=lambda *_: ["__pycache__"])
    for name in ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / name, hooks)
    (work / ".pre-commit-config.yaml").write_text(
        f"repos:\n- repo: {hooks.as_posix()}\n  rev: '{commit_all(hooks)}'\n"
        "  hooks:\n  - id: rmfence\n  - id: rmfence-fix\n"
    )
    commit_all(work)

    def run(hook, name):
        return subprocess.run(
            [sys.executable, "-m", "pre_commit", "run", hook, "--files", name],
            cwd=work,
            env={**os.environ, "PRE_COMMIT_HOME": str(base / "cache")},
            capture_output=True,
            text=True,
        )

    bad = run("rmfence", "bad.py")
    assert bad.returncode == 1, bad.stdout
    assert "RMF101" in bad.stdout
    assert f"bad.py:{INCIDENT_LINE}:13" in bad.stdout
    assert "Passed" in run("rmfence", "good.py").stdout
    assert "files were modified by this hook" in run("rmfence-fix", "bad.py").stdout
    assert "Passed" in run("rmfence", "bad.py").stdout
