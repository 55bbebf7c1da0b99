"""Every sh, PowerShell, batch and host fixture, and what holds for any text. Nothing is run."""

import json
import os
from pathlib import Path

from batch import test_batch
from hosts import test_hosts
from marked import cases
from rmfence.languages import analyse
from rmfence.languages.context import Context, Options
from rmfence.model.source import Source
from rmfence.rules import RULES, evaluate
from rmfence.sources.kinds import language_of
from sh import test_findings

TESTS = Path(__file__).parent
SEMGREP = TESTS.parent / "semgrep-rules"
WORKFLOW = ".github/workflows/ci.yml"


def samples():
    """The texts, by the name of the file that they would lie in."""
    sh_tests = [*test_findings.UNPROVED, *test_findings.PROVED]
    return {
        "script.sh": [
            *_marked("sh/cases/*.txt"),
            *(f"{before}\n{test_findings.WIPE}\n" for before in sh_tests),
            *_rows(test_findings),
            (SEMGREP / "bash.sh").read_text(encoding="utf-8"),
        ],
        "script.ps1": [
            *_marked("powershell/cases/*.txt"),
            (SEMGREP / "powershell.ps1").read_text(encoding="utf-8"),
        ],
        "script.bat": [
            *(f"{text}\n" for text, _ in test_batch.CASES),
            (SEMGREP / "batch.bat").read_text(encoding="utf-8"),
        ],
        "Makefile": _marked("hosts/cases/makefile.txt"),
        "Dockerfile": _marked("hosts/cases/dockerfile.txt"),
        WORKFLOW: _marked("hosts/cases/github.txt"),
        ".gitlab-ci.yml": _marked("hosts/cases/gitlab.txt"),
        "a.ipynb": [test_hosts.notebook(*cells) for cells, _ in test_hosts.NOTEBOOKS],
        "package.json": [
            json.dumps({"config": {"out": "dist"}, "scripts": {"a": script, "b": "npm run a"}})
            for script in ('rm -rf "$D"/*', "rimraf $npm_package_config_out", "cd a; rm -r *")
        ],
    }


def _marked(pattern):
    return [case.values[0] for case in cases(TESTS, pattern)]


def _rows(module):
    """The scripts in a module's tables of parameters."""
    marks = (mark for test in vars(module).values() for mark in getattr(test, "pytestmark", ()))
    tables = (mark.args[1] for mark in marks if mark.name == "parametrize")
    return [row if isinstance(row, str) else row[0] for table in tables for row in table]


def check_any_text(name, text):
    """The front end and the rules must not raise, and every place must lie inside the file.

    The engine is passed by, since it turns an exception into RMF900.
    """
    path = os.path.abspath(name)
    source = Source(path, text, language_of(path, b""))
    deletions, gaps = analyse(source, Context(lambda *_: None, Options(exhaustive=True)))
    findings = [finding for each in deletions for finding in evaluate(each, RULES.values())]
    steps = [step for each in deletions for fix in each.fixes for step in fix.steps]
    for record in (*deletions, *gaps, *findings, *steps):
        start, end = source.offsets(record.span)
        assert 0 <= start <= end <= len(text), record
