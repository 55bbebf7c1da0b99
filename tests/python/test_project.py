"""Findings that need the project's other modules, or its settings."""

import json

import pytest

from scanning import scan

PACKAGE = {
    "tool/__init__.py": "from .files import discard\n",
    "tool/files.py": (
        "import os\n"
        "def discard(path):\n"
        "    os.remove(path)\n"
        "def everything(root):\n"
        "    return list(root.rglob('*'))\n"
        "def contained(path, root):\n"
        "    return root in path.resolve().parents\n"
    ),
}


def findings(cli, *paths):
    report = json.loads(cli("check", "--output-format", "json", *paths).stdout)
    return [
        (each["path"].replace("\\", "/"), each["line"], each["code"]) for each in report["findings"]
    ]


@pytest.mark.parametrize(
    "imports",
    [
        "from tool.files import discard, everything",
        "from .files import *",
        "from tool import discard; from .files import everything",
        "from . import files; discard, everything = files.discard, files.everything",
        "import tool.files as f; discard = f.discard; everything = f.everything",
    ],
)
def test_a_file_that_names_no_deleting_call_is_still_followed(project, cli, imports):
    glue = f"{imports}\ndef run(root):\n    for path in everything(root):\n        discard(path)\n"
    project(PACKAGE | {"tool/glue.py": glue})
    expected = [("tool/glue.py", 4, "RMF101")]
    assert findings(cli, "tool/glue.py") == expected
    assert findings(cli, ".") == expected
    assert findings(cli, "tool/files.py", "tool/glue.py") == expected


def test_a_guard_in_another_module_counts(project, cli):
    script = (
        "from tool.files import contained\n"
        "def run(root):\n"
        "    for path in root.rglob('*'):\n"
        "        if contained(path, root):\n"
        "            path.unlink()\n"
    )
    project(PACKAGE | {"run.py": script})
    assert findings(cli, "run.py") == []


def test_a_fault_within_another_module_is_reported_there_only(project, cli):
    wipe = "def wipe(root):\n    for p in root.rglob('*'):\n        p.unlink()\n"
    project({"util.py": wipe, "run.py": "import sys, util\nutil.wipe(sys.argv[1])\n"})
    assert findings(cli, ".") == [("util.py", 3, "RMF101")]


def test_a_module_that_only_has_the_helpers_name_is_not_trusted(project, cli):
    project(
        {
            "safe_delete.py": "from shutil import rmtree\n",
            "run.py": "import sys, safe_delete\nsafe_delete.rmtree(sys.argv[1])\n",
        }
    )
    assert findings(cli, "run.py") == [("run.py", 2, "RMF105")]


def test_an_import_that_does_not_parse_stops_nothing(project, cli):
    script = "import shutil, broken\nshutil.rmtree(broken.where())\n"
    project({"broken.py": "def where(:\n", "run.py": script})
    assert findings(cli, "run.py") == [("run.py", 2, "RMF105")]


@pytest.mark.parametrize(
    ("version", "option", "codes"),
    [
        (None, "", ["RMF101"]),
        ((3, 12), "", ["RMF101"]),
        ((3, 13), "", []),
        ((3, 13), "follow_symlinks=True", ["RMF102"]),
    ],
)
def test_path_walk_depends_on_the_oldest_python(version, option, codes):
    script = f"""
        from pathlib import Path
        for folder, _, files in Path("out").walk({option}):
            for name in files:
                (folder / name).unlink()
    """
    assert [each.code for each in scan(script, target_version=version)] == codes


@pytest.mark.parametrize(
    ("guard", "says"),
    [
        ("dirs[:] = [d for d in dirs if not os.path.islink(top + '/' + d)]", "`islink` is False"),
        ("dirs = [d for d in dirs if not os.path.isjunction(top + '/' + d)]", "rebinds `dirs`"),
        ("dirs[:] = [d for d in dirs if not os.path.isjunction(d)]", "bare name"),
        ("os.path.isjunction(top)", "is not used"),
        ("if os.path.isjunction(top): continue", "goes on beneath"),
    ],
)
def test_an_unsound_guard_is_pointed_at(guard, says):
    (finding,) = scan(f"""
        import os
        for top, dirs, files in os.walk("out"):
            {guard}
            for name in files:
                os.remove(os.path.join(top, name))
    """)
    assert [label.span.line for label in finding.related if says in label.message] == [4]


def test_a_test_that_picks_the_callee_holds_for_its_arguments():
    (finding,) = scan("""
        import os
        todo = ["out"]
        while todo:
            for entry in os.scandir(todo.pop()):
                (todo.append if entry.is_dir(follow_symlinks=False) else os.unlink)(entry.path)
    """)
    assert finding.code == "RMF101"


def test_a_suppression_in_a_file_that_does_not_parse_is_not_called_unused():
    script = "import shutil\nshutil.rmtree(x)  # rmfence: ignore[RMF105]\ndef broken(:\n"
    assert [each.code for each in scan(script)] == ["RMF900"]


@pytest.mark.parametrize(
    ("first", "codes"), [("import os; os.unlink(x)", ["RMF900"]), ("pass", [])]
)
def test_a_huge_file_is_reported_if_it_may_delete(first, codes):
    assert [each.code for each in scan(first + "\nx = 1" * 700_000)] == codes
