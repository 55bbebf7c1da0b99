"""Refusals, depth, and trees that change during the deletion."""

import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

import lab
from rmfence import safe_delete
from rmfence.safe_delete import UnsafeDeletionError

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux descriptors")


@pytest.fixture
def tree():
    with lab.tree("none") as built:
        yield built


@pytest.mark.junction
@pytest.mark.parametrize("place", ["home", "current"])
def test_home_and_the_current_folder_are_refused(tmp_path, monkeypatch, place):
    folder = tmp_path / "above" / "here"
    (folder / "below").mkdir(parents=True)
    if place == "home":
        monkeypatch.setenv("HOME", str(folder))
        monkeypatch.setenv("USERPROFILE", str(folder))
    else:
        monkeypatch.chdir(folder)
    for path in (folder, folder.parent, folder / "below" / ".."):
        with pytest.raises(UnsafeDeletionError, match=f"the {place} folder"):
            safe_delete.rmtree(path)
    safe_delete.rmtree(folder / "below")
    assert lab.listing(tmp_path) == ["above", "above/here"]


@pytest.mark.junction
def test_a_filesystem_root_is_refused_in_a_dry_run(tmp_path):
    with pytest.raises(UnsafeDeletionError):
        safe_delete._require_removable(tmp_path.anchor, None)  # only checks


@pytest.mark.junction
def test_a_refusal_is_logged_and_goes_to_the_callback(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    seen = []
    safe_delete.rmtree("", ignore_errors=True)
    assert "empty path" in caplog.text
    safe_delete.rmtree("", onexc=lambda function, path, error: seen.append(type(error)))
    safe_delete.rmtree("", False, lambda function, path, info: seen.append(info[0]))
    assert seen == [UnsafeDeletionError] * 2


@pytest.mark.junction
def test_refuse_link_returns_its_argument(tree):
    for path in (tree.mirror, tree.target, os.fsencode(tree.target), tree.mirror / "missing"):
        assert safe_delete.refuse_link(path) is path


@linux_only
def test_refuse_link_passes_a_descriptor(tree):
    fd = os.open(tree.mirror, os.O_RDONLY)
    try:
        assert "a.txt" in os.listdir(safe_delete.refuse_link(fd))
    finally:
        os.close(fd)


def chmod_and_retry(function, path, info):
    os.chmod(path, stat.S_IWRITE)
    function(path)


def chmod_parent_and_retry(function, path, info):
    os.chmod(os.path.dirname(path), 0o777)
    chmod_and_retry(function, path, info)


@pytest.mark.junction
@pytest.mark.parametrize("keyword", ["onerror", "onexc"])
@pytest.mark.parametrize("callback", [chmod_and_retry, chmod_parent_and_retry])
def test_a_callback_cannot_touch_what_was_refused(tree, monkeypatch, keyword, callback):
    monkeypatch.chdir(tree.base)
    link = tree.mirror / "link"
    lab.link(lab.TRAPS[0], tree.live, link)
    watched = (tree.base, tree.live, tree.live / "src")
    modes = [path.stat().st_mode for path in watched]
    for root, within in ((link, None), (link / "src", tree.mirror), (tree.live, tree.mirror)):
        with pytest.raises(UnsafeDeletionError) as caught:
            safe_delete.rmtree(root, within=within, **{keyword: callback})
        assert caught.value.path == root
    assert [path.stat().st_mode for path in watched] == modes
    assert tree.lost() == 0


@pytest.mark.junction
def test_a_callback_keeps_its_own_error(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(FileNotFoundError, match="log"):
        safe_delete.rmtree("", onexc=lambda *failure: os.stat("log"))


@linux_only
def test_dangling_and_outward_links_and_read_only_files_are_removed(tree):
    def delete():
        for name in ("dangling", "python"):
            safe_delete.remove(tree.mirror / name, within=tree.mirror)
            assert not os.path.lexists(tree.mirror / name)
        safe_delete.rmtree(os.fsencode(tree.mirror))

    for folder in (tree.mirror, tree.mirror / "sub"):
        (folder / "dangling").symlink_to(tree.base / "missing")
        (folder / "python").symlink_to(tree.live / "file0.txt")
        (folder / os.fsdecode(b"read-only\xff")).touch(0o400)
    assert safe_delete.is_link_like(tree.mirror / "dangling")
    lab.unprivileged(delete)
    assert (tree.lost(), tree.mirror.exists()) == (0, False)


@pytest.mark.junction
def test_a_sibling_with_the_same_prefix_or_another_drive_is_outside(tree):
    assert not safe_delete.inside(tree.target + "2/file", tree.target)
    assert not safe_delete.inside("Q:\\file", tree.target)
    assert not safe_delete.inside(tree.mirror / "a.txt", "")


@pytest.mark.parametrize(("tag", "expected"), [(0xA0000003, True), (0x9000001A, False)])
def test_only_name_surrogate_reparse_points_are_links(tree, monkeypatch, tag, expected):
    class Info:
        st_reparse_tag = tag

        def __getattr__(self, name, real=os.lstat(tree.mirror)):  # noqa: B008
            return getattr(real, name)

    with monkeypatch.context() as patch:
        patch.setattr(os, "lstat", lambda *args, **kwargs: Info())
        assert safe_delete.is_link_like(tree.mirror) == expected


def dig(top, depth):
    fd = os.open(top, os.O_RDONLY)
    for _ in range(depth):
        os.mkdir("d", dir_fd=fd)
        fd, above = os.open("d", os.O_RDONLY, dir_fd=fd), fd
        os.close(above)
    os.close(fd)


@linux_only
def test_depth_5000_with_few_descriptors(tree):
    import resource

    def delete():
        limit = len(os.listdir("/proc/self/fd")) + 48
        resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))
        safe_delete.rmtree(tree.mirror)

    dig(tree.mirror, 5000)
    lab.unprivileged(delete)
    assert not tree.mirror.exists()


def before_opening(monkeypatch, name, action):
    """Run action once, just before the helper opens the folder `name` to empty it."""
    real_open, actions = os.open, [action]

    def open_late(path, flags, **options):
        if path == name and actions:
            actions.pop()()
        return real_open(path, flags, **options)

    monkeypatch.setattr(os, "open", open_late)


@linux_only
def test_a_folder_swapped_for_a_link_is_not_followed(tree, monkeypatch):
    def swap():
        (tree.mirror / "sub").rename(tree.base / "aside")
        (tree.mirror / "sub").symlink_to(tree.live)

    handed = []
    before_opening(monkeypatch, "sub", swap)
    safe_delete.rmtree(tree.target, onexc=lambda function, path, error: handed.append(path))
    assert tree.lost() == 0
    assert set(handed) == {tree.target}


@linux_only
def test_a_root_swapped_for_a_link_does_not_reach_the_callback(tree, monkeypatch):
    def swap():
        tree.mirror.rename(tree.base / "aside")
        tree.mirror.symlink_to(tree.live)

    mode = tree.live.stat().st_mode
    monkeypatch.setattr(safe_delete, "_require_removable", lambda *arguments: swap())
    with pytest.raises(OSError, match="symbolic link"):
        safe_delete.rmtree(tree.target, onerror=chmod_and_retry)
    assert (tree.lost(), tree.live.stat().st_mode) == (0, mode)


@linux_only
def test_a_race_against_a_swapping_process_loses_nothing():
    script = Path(__file__).parents[2] / "benchmarks" / "swap_race.py"
    command = [sys.executable, script, "--rounds", "50", "--seed", "1", "--no-control"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "lost files in 0 of 50 rounds" in result.stdout


@lab.private_mounts
def test_a_mount_made_during_the_deletion_is_not_entered(tree, monkeypatch):
    before_opening(monkeypatch, "sub", lambda: lab.mount(tree.live, tree.mirror / "sub"))
    handed = []
    safe_delete.rmtree(tree.target, onexc=lambda *failure: handed.append(failure))
    assert tree.lost() == 0
    assert isinstance(handed[0][2], UnsafeDeletionError)
    assert {path for _, path, _ in handed} == {tree.target}


@linux_only
def test_a_deep_folder_moved_away_does_not_lead_the_deletion_out(tree, monkeypatch):
    dig(tree.mirror, 50)
    before_opening(monkeypatch, "..", lambda: (tree.mirror / "d").rename(tree.live / "d"))
    with pytest.raises(UnsafeDeletionError, match="was moved"):
        safe_delete.rmtree(tree.target)
    assert tree.lost() == 0


@linux_only
def test_a_callback_is_not_handed_a_link_that_could_not_be_removed():
    def delete(tree):
        handed = []
        tree.trap.parent.chmod(0o500)
        safe_delete.rmtree(tree.target, onexc=lambda function, path, error: handed.append(path))
        tree.trap.parent.chmod(0o700)
        return [os.path.basename(path) for path in handed]

    handed = lab.unprivileged(lab.attempt, delete, "symlink").value
    assert "c.txt" in handed
    assert "trap" not in handed


@lab.private_mounts
def test_a_mount_with_an_awkward_name_stops_it_before_any_deletion(tree):
    lab.link("bind", tree.live, tree.mirror / os.fsdecode(b"a b\n\\040\xff"))
    with pytest.raises(UnsafeDeletionError, match="holds the mount"):
        safe_delete.rmtree(tree.mirror)
    assert (tree.mirror / "a.txt").exists()


@lab.private_mounts
def test_the_st_dev_fallback_sees_another_filesystem(tree, monkeypatch):
    monkeypatch.setattr(safe_delete, "_O_PATH", 0)  # as on macOS
    lab.mount(None, tree.mirror / "sub" / "deep")
    with pytest.raises(UnsafeDeletionError, match="holds the mount"):
        safe_delete.rmtree(tree.mirror)
    safe_delete.rmtree(tree.mirror / "other")
    assert not (tree.mirror / "other").exists()
