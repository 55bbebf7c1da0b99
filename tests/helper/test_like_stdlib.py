"""On a tree with no trap the helper and this Python's standard library cannot be told apart."""

import glob
import itertools
import os
import random
import shutil
import sys
from pathlib import Path

import pytest

import lab
from rmfence import safe_delete

pytestmark = pytest.mark.junction

POSIX = os.name == "posix"
NAMES = ["a", "b", "c.txt", "d.txt", ".hidden", "e f", "[g]", "é"]
if sys.platform == "linux":
    NAMES.append(os.fsdecode(b"\xff"))
PARTS = ["*", "**", "a", "*.txt", "?", "[ab]", ".*", ".", "missing", ""]
PATTERNS = ["/".join(p) for n in (1, 2, 3) for p in itertools.product(PARTS, repeat=n) if p[0]]
SAMPLE = 120 if POSIX else 12  # Wine is slow
ROOTS = ["top", "top/", "./top", b"top", Path("top"), "missing", "file", "top/."]


def grow(folder, chance, depth=3):
    folder.mkdir()
    for name in chance.sample(NAMES, chance.randint(2, 5)):
        if depth and chance.random() < 0.5:
            grow(folder / name, chance, depth - 1)
        else:
            (folder / name).touch()


@pytest.fixture(params=range(4 if POSIX else 1))
def seed(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    grow(Path("top"), random.Random(request.param))
    Path("file").touch()
    return request.param


def describe(error):
    return type(error), error.errno, error.filename


def result(function, *args, **kwargs):
    try:
        value = function(*args, **kwargs)
        return value and list(value)
    except OSError as error:
        return describe(error)
    except (ValueError, IndexError, AttributeError) as error:  # pathlib, on the pattern "."
        return type(error)


def walked(walk, top, topdown):
    events = []
    for folder, dirs, files, *_ in walk(top, topdown, lambda e: events.append(describe(e))):
        events.append((folder, dirs[:], files))
        if topdown:
            dirs[:] = [*sorted(dirs)[1:], b"gone" if isinstance(top, bytes) else "gone"]
    return events


@pytest.mark.parametrize("name", ["walk", "fwalk"] if POSIX else ["walk"])
def test_walks(seed, name):
    for top, topdown in itertools.product([*ROOTS, ".", ""], [True, False]):
        ours, theirs = (result(walked, getattr(m, name), top, topdown) for m in (safe_delete, os))
        assert ours == theirs, (top, topdown)


@pytest.mark.skipif(not hasattr(Path, "walk"), reason="Path.walk needs Python 3.12")
def test_path_walk(seed):
    for top, topdown in itertools.product(map(Path, ["top", "missing", "file"]), [True, False]):
        assert walked(safe_delete.path_walk, top, topdown) == walked(Path.walk, top, topdown)


def test_glob(seed):
    for pattern in random.Random(seed).sample(PATTERNS, SAMPLE):
        cases = [(f"top/{pattern}", {}), (os.fsencode(f"top/{pattern}"), {}), (pattern, {})]
        if sys.version_info >= (3, 11):
            cases.append((pattern, {"root_dir": Path("top"), "include_hidden": True}))
        for (spelled, options), recursive in itertools.product(cases, [True, False]):
            ours = safe_delete.glob(spelled, recursive=recursive, **options)
            theirs = glob.glob(spelled, recursive=recursive, **options)
            # Old Pythons let "**/**" match the empty path, which nothing should be told to delete.
            assert ours == [path for path in theirs if path], (spelled, options)


@pytest.mark.skipif(not POSIX or sys.version_info < (3, 10), reason="glob has no dir_fd here")
def test_glob_with_dir_fd(seed):
    fd = os.open("top", os.O_RDONLY)
    for pattern in random.Random(seed).sample(PATTERNS, SAMPLE):
        ours, theirs = (m.glob(pattern, dir_fd=fd, recursive=True) for m in (safe_delete, glob))
        assert ours == theirs, pattern
    os.close(fd)


def test_path_globs(seed):
    for pattern in [*random.Random(seed).sample(PATTERNS, SAMPLE // 2), "", "../top/*", "*/.."]:
        for top in map(Path, ["top", ".", "missing"]):
            if top.name or ".." not in pattern:
                assert result(safe_delete.path_glob, top, pattern) == result(top.glob, pattern)
                assert result(safe_delete.rglob, top, pattern) == result(top.rglob, pattern)


def test_remove(seed):
    for path in ("missing", "top", b"missing", Path("missing"), ""):
        assert result(safe_delete.remove, path) == result(os.remove, path)
    safe_delete.remove("missing", True)
    safe_delete.remove(path=Path("file"), within=".")
    assert not os.path.exists("file")


def removed(rmtree, top):
    events = []

    def record(function, path, info):
        assert sys.exc_info()[1] is info[1]
        events.append((function.__name__, path, describe(info[1])))

    rmtree(top, False, record)
    return events


@pytest.mark.parametrize("top", ROOTS, ids=repr)
def test_rmtree(seed, top):
    ours = removed(safe_delete.rmtree, top), lab.listing(".")
    shutil.rmtree("top", ignore_errors=True)
    grow(Path("top"), random.Random(seed))
    assert ours == (removed(shutil.rmtree, top), lab.listing("."))


@pytest.mark.skipif(not POSIX, reason="needs POSIX permissions")
@pytest.mark.parametrize("mode", [0o500, 0o000], ids=oct)
def test_rmtree_failures(seed, mode):
    folders = [folder for folder, _, _ in os.walk("top", topdown=False)]
    for folder in folders:
        os.chmod(folder, 0o500 if os.path.dirname(folder) in ("", "top") else mode)
    try:  # nothing can be removed, so both see one tree in one order
        ours, theirs = (lab.unprivileged(removed, m.rmtree, "top") for m in (safe_delete, shutil))
        assert ours == theirs != []
        ours, theirs = (lab.unprivileged(result, m.rmtree, "top") for m in (safe_delete, shutil))
        assert ours == theirs
    finally:
        for folder in reversed(folders):
            os.chmod(folder, 0o700)
