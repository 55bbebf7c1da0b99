"""Prefilters change no finding. Everything here is text to scan, and is never run."""

import json
import os

import pytest

from hosts.test_hosts import notebook
from rmfence.languages import analyse
from rmfence.languages.context import Context, Options
from rmfence.model.source import Source
from rmfence.rules import RULES, evaluate
from rmfence.sources.kinds import language_of
from rmfence.sources.reading import read_source
from shell_samples import WORKFLOW, samples

LIBRARY = {
    "lib.sh": 'wipe() { rm -rf "$1"; }\n',
    "util.py": "import shutil\n\ndef wipe(path):\n    shutil.rmtree(path)\n",
}
# Each deletes, though the code at that point spells no deleting word.
INDIRECT = [
    ("a.sh", "if [ -f lib.sh ]; then . ./lib.sh; wipe /usr; fi"),
    ("a.sh", "[ -e x ] || . ./lib.sh\nwipe /usr"),
    ("a.sh", "pythonw -c 'import shutil; shutil.rmtree(\"/usr\")'"),
    ("a.sh", 'wipe() { rm -rf "$1"; }\nwipe out\neval wipe /usr'),
    ("a.sh", "wipe() { rm -rf $1; }\nexport -f wipe\nwipe out\nbash -c 'wipe /usr'"),
    ("a.sh", "export RM=rm\nsh -c '$RM -rf /usr'"),
    ("a.sh", "RM=rm\nunused() { if $RM -rf /usr; then :; fi; }"),
    ("a.ps1", "iex ('Remo' + 've-Item C:\\ -Recurse')"),
    ("a.ps1", "Remove\u2013Item C:\\ -Recurse"),
    ("a.ps1", "bash -c '. ./lib.sh; wipe /usr'"),
    ("a.bat", "set RM=rd /s /q\nset WIPE=%RM%\n%WIPE% C:\\\n"),
    ("Makefile", "clear:\n\t@. ./lib.sh; wipe /usr\n"),
    ("Makefile", "clear:\n\tr'm' -rf /usr\n"),
    ("Dockerfile", "FROM a\nENV WIPE=rm\nRUN $WIPE -rf /\n"),
    (WORKFLOW, "jobs:\n a:\n  steps:\n  - run: . ./lib.sh; wipe /usr\n"),
    (".gitlab-ci.yml", 'a:\n script: "r\\x6d -rf /usr"\n'),
    ("package.json", json.dumps({"scripts": {"a": "true\n. ./lib.sh; wipe /usr"}})),
    ("package.json", '{"scripts": {"a": "\\u0072m -rf /usr"}}'),
    ("a.ipynb", notebook("from util import wipe", "wipe('/usr')")),
]


def outcome(name, text, *, exhaustive):
    """The findings of every rule, and the gaps."""
    source = Source(os.path.abspath(name), text, language_of(os.path.abspath(name), b""))
    deletions, gaps = analyse(source, Context(read_source, Options(exhaustive=exhaustive)))
    return {finding for each in deletions for finding in evaluate(each, RULES.values())}, set(gaps)


@pytest.mark.parametrize("name", samples())
def test_the_fixtures_give_the_same_findings_without_shortcuts(name):
    texts = samples()[name]
    assert texts
    for text in texts:
        assert outcome(name, text, exhaustive=False) == outcome(name, text, exhaustive=True), text


@pytest.mark.parametrize(("name", "text"), INDIRECT)
def test_an_indirect_delete_is_not_skipped(name, text, project):
    project({f"{os.path.dirname(name) or '.'}/{file}": code for file, code in LIBRARY.items()})
    findings, gaps = outcome(name, text, exhaustive=False)
    assert "RMF203" in {finding.code for finding in findings}
    assert (findings, gaps) == outcome(name, text, exhaustive=True)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.sh", "a=r; ${a}m -rf /usr"),
        ("a.ps1", "& ('Remo' + 've-Item') C:\\ -Recurse"),
        ("Makefile", "A = r\nclear:\n\t$(A)m -rf /usr\n"),
    ],
)
def test_without_shortcuts_even_a_name_put_together_from_pieces_is_read(name, text):
    findings, _ = outcome(name, text, exhaustive=True)
    assert "RMF203" in {finding.code for finding in findings}
