import pytest

from rmfence.settings import SettingsFinder
from scanning import INCIDENT


def test_each_file_gets_the_nearest_settings(project, cli):
    project(dict.fromkeys(["a.py", "b/b.py", "c/c.py"], INCIDENT))
    project({"pyproject.toml": '\ufeff[tool.rmfence]\r\nignore = ["RMF1"]\r\n'})
    project({"b/rmfence.toml": "", "c/pyproject.toml": "not even TOML"})
    lines = cli("check", "--output-format=concise").stdout.splitlines()
    assert [line.partition(":")[0] for line in lines[:-1]] == ["b/b.py"]
    assert cli("check", "a.py", "--select=RMF1").status == 1
    assert cli("check", "a.py", "--extend-select=RMF1").status == 1


@pytest.mark.parametrize("path", [".", "old", "old/deep/a.py"])
def test_exclude_holds_for_named_paths_too(project, cli, path):
    project({"old/deep/a.py": INCIDENT})
    assert cli("check", path).status == 1
    project({"rmfence.toml": 'exclude = ["./old"]'})
    assert cli("check", path).status == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("extend_select = []", "did you mean `extend-select`?"),
        ('select = ["RFM101"]', "did you mean `RMF101`?"),
        ('ignore = ["uncontained-tree"]', "did you mean `RMF105`?"),
        ('select = "RMF101"', "expected a list"),
        ('helper = "tools/safe_delete.py"', "expected a module name"),
        ("target-version = 3.1", "expected a Python version"),
        ("select = [\n=", "line 2"),
        ("[tool.rmfence]\nignore = []", "with no `[tool.rmfence]`"),
        ('protected = ["données"]'.encode("cp1252"), "save the file as UTF-8"),
        ('protected = ["a\\u0000"]', "cannot hold a NUL"),
    ],
)
def test_a_mistake_is_named(project, cli, text, message):
    project({"rmfence.toml": text})
    status, _, stderr = cli("check")
    assert status == 2
    assert "rmfence.toml" in stderr
    assert message in stderr


@pytest.mark.parametrize(
    ("required", "own", "oldest"),
    [
        (">=3.9,<3.14", "", (3, 9)),
        ("~=3.12.1", "", (3, 12)),
        ("<4,!=3.12", "", None),
        (">=3.9", 'target-version = "py313"', (3, 13)),
    ],
)
def test_oldest_python(project, required, own, oldest):
    pyproject = f'[project]\nrequires-python = "{required}"'
    root = project({"pyproject.toml": pyproject, "sub/rmfence.toml": own})
    assert SettingsFinder().for_folder(str(root / "sub")).target_version == oldest
