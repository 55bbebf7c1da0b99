import subprocess

import pytest

from rmfence.reports.patch import file_patch


@pytest.mark.parametrize("name", ["a.py", "a b.py", "é/ü.py"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"a\r\nb\r\n", b"a\r\nc\r\n"),
        (b"a\nb", b"a\nc"),
        (b"\xff\x0c\ra\n", b"\xff\x0c\rb\n"),
        ("a\nb\n".encode("utf-16"), "a\nc\n".encode("utf-16")),
        (None, b"new\n"),
    ],
)
def test_git_applies_it_in_a_subfolder(project, name, old, new):
    folder = project({"sub/kept": "", **({f"sub/{name}": old} if old else {})}) / "sub"
    subprocess.run(["git", "init", "-q"], check=True)
    command = ["git", "-c", "core.autocrlf=false", "apply", "--whitespace=nowarn"]
    subprocess.run(command, input=file_patch(name, old, new), cwd=folder, check=True)
    assert (folder / name).read_bytes() == new
