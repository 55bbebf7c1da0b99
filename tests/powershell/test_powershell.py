"""The PowerShell front end. Only fixed scripts are run, with a stand-in for the delete."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from marked import cases, check_marks

PWSH = shutil.which("pwsh")
needs_pwsh = pytest.mark.skipif(PWSH is None, reason="pwsh is not on PATH")
STAND_IN = 'function Remove-Item { Write-Output "delete $args" }\n'


def fix(path):
    command = [sys.executable, "-m", "rmfence", "check", "--fix", str(path)]
    return subprocess.run(command, cwd=path.parent, capture_output=True, text=True)


def deletes(folder, code, setup):
    script = folder / "run.ps1"
    script.write_text(f"{STAND_IN}{setup}\n{code}")
    command = [PWSH, "-NoProfile", "-NonInteractive", "-File", str(script)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert "ParserError" not in done.stderr
    return [line for line in done.stdout.splitlines() if line.startswith("delete")]


@pytest.mark.parametrize("text", cases(Path(__file__).parent / "cases"))
def test_marked_lines(text):
    check_marks(text, "script.ps1")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_is_fixed_in_its_own_encoding(tmp_path, encoding):
    head, delete = "\ufeff# caf\xe9\r\n", 'Remove-Item "stage\\$env:JOB" -Recurse\r\n'
    guard = "if ([string]::IsNullOrEmpty($env:JOB)) { throw '$env:JOB is empty' }\r\n"
    path = tmp_path / "clean.ps1"
    path.write_bytes((head + delete).encode(encoding))
    assert fix(path).returncode == 0
    assert path.read_bytes() == (head + guard + delete).encode(encoding)


@needs_pwsh
@pytest.mark.parametrize(
    ("code", "working", "broken"),
    [
        ('Remove-Item "stage/$env:JOB" -Recurse\n', "$env:JOB = 'a'", "$env:JOB = ''"),
        ("Set-Location out\nRemove-Item *.o\n", "$null = New-Item out -Type Directory -Force", ""),
    ],
)
def test_a_fix_only_stops_the_bad_run(tmp_path, code, working, broken):
    path = tmp_path / "clean.ps1"
    path.write_text(code)
    assert fix(path).returncode == 0
    fixed = path.read_text()
    assert deletes(tmp_path, code, broken)
    assert not deletes(tmp_path, fixed, broken)
    assert deletes(tmp_path, fixed, working) == deletes(tmp_path, code, working) != []
