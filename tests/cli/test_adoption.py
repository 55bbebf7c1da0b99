"""Settings, suppression comments and the baseline."""

import json

import pytest

from scanning import INCIDENT, scan

CLEAN = "import shutil\ndef clean(path):\n    shutil.rmtree(path)\n"


def found(cli, *arguments):
    report = json.loads(cli("check", "--output-format", "json", *arguments).stdout)
    return [(each["path"], each["code"], each["severity"]) for each in report["findings"]]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", CLEAN.replace("(path)\n", "(path)  # rmfence: ignore[RMF105] ours\n")),
        ("a.py", CLEAN.replace("(path)\n", "(\n        path\n    )  # noqa: E501, RMF105\n")),
        ("a.py", CLEAN.replace("    shutil", "    # rmfence: ignore\n    # why\n    shutil")),
        ("a.sh", 'rm -rf "$1"  # rmfence: ignore[RMF105]\n'),
        ("a.ps1", "param([Parameter(Mandatory)]$d)\n# rmfence: ignore[RMF105]\nrm -r $d\n"),
        ("a.bat", 'REM rmfence: ignore[RMF203] it\'s a temp cleaner\r\nrd /s /q "%TEMP%"\r\n'),
        ("a.bat", 'rd /s /q "%TEMP%" & :: rmfence: ignore[RMF203]\n'),
        ("Makefile", "clean:\n\t# rmfence: ignore[RMF203]\n\trm -rf /usr\n"),
    ],
)
def test_a_comment_suppresses(name, text):
    (finding,) = scan(text.replace("rmfence:", "").replace("noqa", ""), name)
    assert {finding.code, "RMF901"}.isdisjoint(each.code for each in scan(text, name))


@pytest.mark.parametrize(
    ("name", "text", "codes"),
    [
        ("a.py", CLEAN.replace("(path)\n", "(path); '# rmfence: ignore'\n"), ["RMF105"]),
        ("a.py", CLEAN.replace("(path)\n", "(path)  # noqa\n"), ["RMF105"]),
        ("a.sh", "rm -rf \"$1\"; echo '# rmfence: ignore'\n", ["RMF105"]),
        ("a.sh", 'rm -rf "$1"  # rmfence: ignore[RMF101]\n', ["RMF105", "RMF901"]),
        ("a.sh", "true  # rmfence: ignore[RMF999]\n", ["RMF901"]),
        ("a.sh", "true  # rmfence: ignore[RMF401]\n", []),
        ("a.py", "import os; os.unlink(  # rmfence: ignore\n", ["RMF900"]),
    ],
)
def test_what_does_not_suppress(name, text, codes):
    assert [each.code for each in scan(text, name)] == codes


def test_the_summary_counts_suppressed_and_unread(project, cli):
    project({"a.sh": 'rm -rf "$1"  # rmfence: ignore\n', "b.py": "import os; os.unlink(\n"})
    assert "1 file not analysed in full. 1 suppressed." in cli("check").stdout


def test_the_baseline_survives_moved_lines_and_hides_no_new_fault(project, cli):
    project({"a.py": CLEAN})
    assert cli("check", "--write-baseline", "b.json").status == 0
    project({"a.py": "\n\n" + CLEAN})
    assert found(cli, "--baseline", "./b.json", "./a.py") == []
    project({"a.py": CLEAN + "def again(path):\n    shutil.rmtree(path)\n"})
    assert found(cli, "--baseline", "b.json") == [("a.py", "RMF105", "warning")]


def test_the_baseline_is_the_same_in_batches_and_from_elsewhere(project, cli, monkeypatch):
    root = project({"a.py": CLEAN, "sub/c.py": INCIDENT, "rmfence.toml": 'baseline = "b.json"'})
    cli("check", "--write-baseline", "b.json")
    whole = (root / "b.json").read_text()
    cli("check", "--write-baseline", "b.json", "a.py")
    assert (root / "b.json").read_text() == whole
    monkeypatch.chdir("sub")
    assert found(cli, "c.py") == []
    assert cli("check", "--fix", "c.py").status == 0
    assert (root / "sub/c.py").read_text() == INCIDENT


def test_stale_baseline_entries_are_notes(project, cli):
    root = project({"a.py": CLEAN, "gone.py": CLEAN})
    cli("check", "--write-baseline", "b.json")
    project({"a.py": "pass\n"})
    (root / "gone.py").unlink()
    expected = [("a.py", "RMF901", "note"), ("b.json", "RMF901", "note")]
    assert found(cli, "--baseline", "b.json") == expected
    assert found(cli, "--baseline", "b.json", "a.py") == expected[:1]


@pytest.mark.parametrize("flag", ["--baseline", "--write-baseline"])
@pytest.mark.parametrize("text", ["{", "[]", '{"version": 2}'])
def test_a_bad_baseline_is_named_and_kept(project, cli, flag, text):
    root = project({"a.py": CLEAN, "b.json": text})
    outcome = cli("check", flag, "b.json")
    assert (outcome.status, "b.json" in outcome.stderr) == (2, True)
    assert (root / "b.json").read_text() == text


def test_per_file_ignores_and_severities(project, cli):
    settings = 'per-file-ignores = {"tests/" = ["RMF1"]}\nseverities = {RMF105 = "error"}'
    project({"a.py": CLEAN, "tests/b.py": CLEAN, "rmfence.toml": settings})
    assert found(cli) == [("a.py", "RMF105", "error")]


def test_protected_paths(project, cli):
    scripts = {"a.sh": "rm -rf data\n", "b.sh": "rm -rf data/tmp data/raw-old\n"}
    project({**scripts, "data/raw/x": "", "rmfence.toml": 'protected = ["data/raw"]'})
    assert found(cli) == [("a.sh", "RMF203", "error")]
    assert cli("review", "-c", "rm -rf data").stdout.startswith("block")
    assert cli("review", "-c", "rm -rf data/tmp").status == 0


def test_declared_guards_and_deleters():
    text = """
        from fsutil import nuke as drop, ok
        def clean(root, other):
            drop(other)
            for path in root.rglob("*"):
                if ok(path):
                    path.unlink()
            for path in root.rglob("*"):
                ok(path)
                path.unlink()
    """
    assert [each.span.line for each in scan(text)] == [7, 10]
    declared = scan(text, guard_functions=("fsutil.ok",), deleting_functions=("fsutil.nuke",))
    assert [(each.span.line, each.code) for each in declared] == [(4, "RMF105")]


def test_require_manifest():
    text = "rmfence rm build\nrmfence rm --manifest made.jsonl build\n"
    assert scan(text, "a.sh", select=("RMF401",)) == []
    strict = scan(text, "a.sh", select=("RMF401",), require_manifest=True)
    assert [each.span.line for each in strict] == [1]


@pytest.mark.parametrize(
    ("settings", "says"),
    [
        ("protectd = []", "did you mean `protected`"),
        ('severities = {RMF105 = "eror"}', "did you mean `error`"),
        ('per-file-ignores = {"a" = ["RMF150"]}', "unknown rule code"),
    ],
)
def test_a_mistake_gets_a_suggestion(project, cli, settings, says):
    project({"a.py": CLEAN, "rmfence.toml": settings})
    outcome = cli("check")
    assert (outcome.status, says in outcome.stderr) == (2, True)
