import errno
import os
import stat
import sys

import pytest

from rmfence.fixes.writing import create_file, replace_file

pytestmark = pytest.mark.junction
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes and symlinks")


@pytest.fixture
def script(tmp_path):
    path = tmp_path / "a.py"
    path.write_bytes(b"old")
    return path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def failing(code):
    def fail(*_):
        raise OSError(code, os.strerror(code))

    return fail


@posix_only
def test_replacing_keeps_the_mode_and_the_link(tmp_path, script):
    script.chmod(0o751)
    link = tmp_path / "link"
    link.symlink_to("a.py")
    replace_file(str(link), b"old", b"new\r\n")
    assert link.is_symlink()
    assert stat.S_IMODE(script.stat().st_mode) == 0o751
    assert contents(tmp_path) == {"a.py": b"new\r\n", "link": b"new\r\n"}


@pytest.mark.parametrize("expected", [b"ol", b"odd", b"older"])
def test_changed_file_is_refused(tmp_path, script, expected):
    with pytest.raises(OSError, match="changed after it was read"):
        replace_file(str(script), expected, b"new")
    assert contents(tmp_path) == {"a.py": b"old"}


def test_read_only_file_is_refused(tmp_path, script):
    script.chmod(0o444)
    with pytest.raises(PermissionError, match="read-only"):
        replace_file(str(script), b"old", b"new")
    assert contents(tmp_path) == {"a.py": b"old"}


def test_full_disk_leaves_nothing_behind(tmp_path, script, monkeypatch):
    monkeypatch.setattr(os, "fsync", failing(errno.ENOSPC))
    with pytest.raises(OSError, match=r"No space.*a\.py"):
        replace_file(str(script), b"old", b"new")
    with pytest.raises(OSError, match=r"No space.*b\.py"):
        create_file(str(tmp_path / "b.py"), b"new")
    assert contents(tmp_path) == {"a.py": b"old"}


@pytest.mark.parametrize("hard_links", [True, False])
def test_creating_never_overwrites(tmp_path, monkeypatch, hard_links):
    if not hard_links:
        monkeypatch.setattr(os, "link", failing(errno.EPERM))
    path = str(tmp_path / "b.py")
    create_file(path, b"one")
    create_file(path, b"one")
    with pytest.raises(FileExistsError, match="different file"):
        create_file(path, b"two")
    assert contents(tmp_path) == {"b.py": b"one"}


@posix_only
def test_creating_does_not_write_through_a_dangling_link(tmp_path):
    (tmp_path / "b.py").symlink_to("elsewhere")
    with pytest.raises(FileExistsError):
        create_file(str(tmp_path / "b.py"), b"one")
    assert not (tmp_path / "elsewhere").exists()
