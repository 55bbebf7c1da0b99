"""No way of deleting with the helper loses a live file, through any trap."""

import contextlib
import os
from pathlib import Path

import pytest

import lab
from rmfence import safe_delete
from rmfence.safe_delete import UnsafeDeletionError

pytestmark = pytest.mark.junction
needs_dir_fd = pytest.mark.skipif(not hasattr(os, "fwalk"), reason="needs descriptors for folders")

NESTED = [trap for trap in lab.ALL_TRAPS if "-root" not in trap]
if os.name == "nt":
    NESTED = ["junction"]  # each tree takes about a second under Wine
ROOTS = [trap for trap in lab.ALL_TRAPS if "-root" in trap]
MOUNTS = [trap for trap in NESTED if trap.startswith(("bind", "tmpfs"))]


def destroy(paths):
    """Do the worst that a fixed script does with each name that it is given."""
    for path in paths:
        for delete in (os.remove, os.rmdir):
            with contextlib.suppress(OSError):
                delete(path)


def walked(results):
    for folder, dirs, files, *_ in results:
        yield from (os.path.join(folder, name) for name in files + dirs)


def meddling(results):
    for result in results:
        result[1].extend(["trap", "trap/", "trap/src", "sub/trap/.", "../live", "../../live"])
        yield (result[0], [], result[2])


LISTINGS = {
    "walk": lambda top: walked(safe_delete.walk(top, followlinks=True)),
    "walk-up": lambda top: walked(safe_delete.walk(top, False, None, True)),
    "walk-bytes": lambda top: walked(safe_delete.walk(os.fsencode(top))),
    "walk-added-dirs": lambda top: walked(meddling(safe_delete.walk(top))),
    "path_walk": lambda top: walked(safe_delete.path_walk(Path(top), follow_symlinks=True)),
    "path_walk-up": lambda top: walked(safe_delete.path_walk(Path(top), False)),
    "glob": lambda top: safe_delete.glob(os.path.join(top, "**"), recursive=True),
    "rglob": lambda top: safe_delete.rglob(Path(top), "*", recurse_symlinks=True),
}
LISTINGS["iglob"] = lambda top: (
    os.path.join(top, name) for name in safe_delete.iglob("**/*", root_dir=top, recursive=True)
)
if hasattr(os, "fwalk"):
    LISTINGS["fwalk"] = lambda top: walked(safe_delete.fwalk(top, follow_symlinks=True))
    LISTINGS["fwalk-up"] = lambda top: walked(safe_delete.fwalk(top, False))
    LISTINGS["fwalk-added-dirs"] = lambda top: walked(meddling(safe_delete.fwalk(top)))

PATTERNS = [
    "*/*",
    "*/*/*",
    "*/",
    "*/*/",
    "*/*/.",
    "**/",
    "**/*/",
    "*/**",
    "*/**/*",
    "**/trap/*",
    "*/trap/src/*",
    "**/*/*.txt",
]


@pytest.fixture(params=["as-is", "no-proc"] if lab.CAN_MOUNT else ["as-is"])
def attempt(request):
    """lab.attempt, and the same with /proc hidden."""

    def without_proc(deleter, trap):
        def hide_and_delete(tree):
            lab.mount(None, "/proc")
            return deleter(tree)

        return lab.attempt(lambda tree: lab.in_namespace(hide_and_delete, tree), trap)

    return lab.attempt if request.param == "as-is" else without_proc


@pytest.mark.parametrize("trap", NESTED)
def test_listings_reach_all_junk_and_nothing_live(attempt, trap):
    for name, listing in LISTINGS.items():
        outcome = attempt(lambda tree, listing=listing: destroy(listing(tree.target)), trap)
        assert (outcome.lost, outcome.error) == (0, None), name
        assert not set(lab.JUNK_FILES) & set(outcome.remaining), name


@pytest.mark.parametrize("trap", ROOTS)
def test_listings_refuse_a_link_like_root(attempt, trap):
    def check(tree):
        for listing in LISTINGS.values():
            with pytest.raises(UnsafeDeletionError, match="follow_root"):
                destroy(listing(tree.target))
        errors = []
        assert list(safe_delete.walk(tree.target, onerror=errors.append)) == []
        assert [type(error) for error in errors] == [UnsafeDeletionError]
        return sum(len(files) for *_, files in safe_delete.walk(tree.target, follow_root=True))

    outcome = attempt(check, trap)
    assert (outcome.lost, outcome.value) == (0, 50)


@pytest.mark.parametrize("trap", NESTED)
def test_no_pattern_leads_through_a_link(attempt, trap):
    def check(tree):
        for pattern in PATTERNS:
            matches = safe_delete.glob(os.path.join(tree.target, pattern), recursive=True)
            matches += safe_delete.path_glob(tree.mirror, pattern)
            matches += safe_delete.rglob(tree.mirror, pattern)
            behind = str(tree.trap) + os.sep
            assert not [match for match in matches if str(match).startswith(behind)], pattern

    assert attempt(check, trap).error is None


@pytest.mark.parametrize("trap", NESTED)
def test_links_are_listed_and_mounts_are_left_out_with_a_warning(trap, caplog):
    def check(tree):
        for name, listing in LISTINGS.items():
            caplog.clear()
            listed = str(tree.trap) in map(os.fsdecode, listing(tree.target))
            if "added" not in name:
                assert listed == (trap not in MOUNTS), name
                assert ("left out the mount" in caplog.text) == (trap in MOUNTS), name

    assert lab.attempt(check, trap).error is None


@pytest.mark.parametrize("trap", NESTED)
def test_rmtree_of_each_walked_folder(trap):
    def delete(tree):
        for folder, dirs, _ in safe_delete.walk(tree.target, topdown=False):
            for name in dirs:
                safe_delete.rmtree(os.path.join(folder, name), ignore_errors=True)

    outcome = lab.attempt(delete, trap)
    assert outcome.lost == 0
    assert "other" not in outcome.remaining


@pytest.mark.parametrize("trap", NESTED)
def test_rmtree_removes_links_and_stops_at_mounts(attempt, trap):
    outcome = attempt(lambda tree: safe_delete.rmtree(tree.target), trap)
    assert outcome.lost == 0
    if trap not in MOUNTS:
        assert (outcome.error, outcome.remaining) == (None, [])
    elif trap != "bind-file" or attempt is lab.attempt:
        assert isinstance(outcome.error, UnsafeDeletionError)
        assert set(lab.JUNK_FILES) < set(outcome.remaining)


@pytest.mark.parametrize("trap", ROOTS)
def test_a_link_like_root_is_refused_however_it_is_spelled(attempt, trap):
    def check(tree):
        for suffix in ("", "/", "//", "/.", "/./", "/src/.."):
            path = tree.target + suffix
            assert safe_delete.is_link_like(path), suffix
            for spelled in (path, os.fsencode(path), Path(path)):
                for function in (safe_delete.rmtree, safe_delete.refuse_link):
                    with pytest.raises(UnsafeDeletionError):
                        function(spelled)
        with pytest.raises(UnsafeDeletionError, match="follow_root"):
            safe_delete.remove(tree.mirror / "file0.txt", within=tree.target)
        assert not safe_delete.inside(tree.mirror / "file0.txt", tree.target)
        assert safe_delete.inside(tree.mirror / "file0.txt", tree.target, follow_root=True)

    outcome = attempt(check, trap)
    assert (outcome.lost, outcome.error) == (0, None)


@pytest.mark.parametrize("trap", lab.TRAPS)
def test_within_refuses_what_is_behind_a_trap(attempt, trap):
    def check(tree):
        for outside in (tree.trap / "file0.txt", tree.mirror / "../live/file0.txt"):
            with pytest.raises(UnsafeDeletionError):
                safe_delete.remove(outside, within=tree.mirror)
        for outside in (tree.trap / "src", tree.mirror, tree.mirror / "sub/..", tree.live):
            with pytest.raises(UnsafeDeletionError):
                safe_delete.rmtree(outside, within=tree.mirror)
        assert safe_delete.inside(tree.trap, tree.mirror) == (trap != "bind")
        assert not safe_delete.inside(f"{tree.trap}/", tree.mirror)
        safe_delete.remove(tree.mirror / "a.txt", within=tree.mirror)

    outcome = attempt(check, trap)
    assert (outcome.lost, outcome.error) == (0, None)
    assert "a.txt" not in outcome.remaining


@pytest.mark.parametrize("trap", lab.TRAPS)
def test_within_accepts_a_relative_root_and_a_linked_ancestor(trap):
    def delete(tree):
        before = os.getcwd()
        os.chdir(tree.mirror)
        try:
            safe_delete.remove(tree.mirror / "sub/c.txt", within="sub")
            safe_delete.remove("a.txt", within=".")
            safe_delete.remove(tree.trap / "src/file0.txt", within="sub/trap/src")
        finally:
            os.chdir(before)

    outcome = lab.attempt(delete, trap)
    assert (outcome.lost, outcome.error) == (1, None)
    assert not {"a.txt", "sub/c.txt"} & set(outcome.remaining)


@needs_dir_fd
@pytest.mark.parametrize("trap", lab.TRAPS)
def test_paths_relative_to_a_descriptor(trap):
    def check(tree):
        fd = os.open(tree.mirror, os.O_RDONLY)
        with pytest.raises(UnsafeDeletionError):
            safe_delete.remove("sub/trap/file0.txt", within=tree.mirror, dir_fd=fd)
        with pytest.raises(UnsafeDeletionError):
            safe_delete.rmtree("sub/trap/", dir_fd=fd)
        assert len(safe_delete.glob("**/*.txt", dir_fd=fd, recursive=True)) == 3
        safe_delete.rmtree("sub", ignore_errors=True, dir_fd=fd)
        safe_delete.rmtree("other", within=tree.mirror, dir_fd=fd)
        os.close(fd)

    outcome = lab.attempt(check, trap)
    assert (outcome.lost, outcome.error) == (0, None)
    assert "other" not in outcome.remaining
