"""Fixtures for `semgrep --test`. They are scanned, never run."""

import contextlib
import glob
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from rmfence import safe_delete


def unguarded(mirror):
    for folder, _dirs, files in os.walk(mirror, followlinks=False):
        for name in files:
            # ruleid: walk-enters-junction
            os.remove(os.path.join(folder, name))


def prunes_only_symlinks(mirror):
    for folder, dirs, files in os.walk(mirror):
        dirs[:] = [d for d in dirs if not os.path.islink(os.path.join(folder, d))]
        for name in files:
            # ruleid: walk-enters-junction
            os.remove(os.path.join(folder, name))


def prunes_too_late(mirror):
    for folder, dirs, files in os.walk(mirror, topdown=False):
        dirs[:] = [d for d in dirs if not os.path.isjunction(os.path.join(folder, d))]
        for name in files:
            # ruleid: walk-enters-junction
            os.remove(os.path.join(folder, name))


def prunes_junctions(mirror):
    for folder, dirs, files in os.walk(mirror):
        dirs[:] = [d for d in dirs if not os.path.isjunction(os.path.join(folder, d))]
        for name in files:
            # ok: walk-enters-junction
            os.remove(os.path.join(folder, name))


def contained(root):
    for path in root.rglob("*"):
        if path.resolve().is_relative_to(root.resolve()):
            # ok: walk-enters-junction
            path.unlink()


def skips_outsiders(root):
    for path in root.rglob("*"):
        if not path.resolve().is_relative_to(root.resolve()):
            continue
        # ok: walk-enters-junction
        path.unlink()


def inverted_containment(root):
    for path in root.rglob("*"):
        if not path.resolve().is_relative_to(root.resolve()):
            # ruleid: walk-enters-junction
            path.unlink()


def through_the_helper(root):
    for path in safe_delete.rglob(root, "*"):
        # ok: walk-enters-junction
        path.unlink()


def else_of_containment(root):
    for path in root.rglob("*"):
        if path.resolve().is_relative_to(root):
            print(path)
            # ok: walk-enters-junction
            path.unlink()
        else:
            # ruleid: walk-enters-junction
            path.unlink()


def only_logs_outsiders(root):
    for path in root.rglob("*"):
        if not path.resolve().is_relative_to(root):
            print("outside")
        # ruleid: walk-enters-junction
        path.unlink()


def follows_symlinks():
    for path in glob.glob("out/**", recursive=True):
        # ruleid: walk-follows-symlink
        os.remove(path)
    for path in glob.glob("out/*.tmp"):
        # ok: walk-follows-symlink
        os.remove(path)
    # ruleid: find-follows-symlink
    subprocess.run(["find", "-L", "out", "-delete"])
    # ok: find-follows-symlink
    subprocess.run(["find", "out", "-delete"])


def resolves_entries():
    for entry in Path("plugins").iterdir():
        # ruleid: deletes-link-target
        entry.resolve().unlink()
        # ok: deletes-link-target
        entry.unlink()


def crosses_own_link():
    os.symlink("/srv/assets", "stage/assets")
    # ruleid: deletes-through-own-link
    shutil.rmtree("stage/assets/small")
    # ok: deletes-through-own-link
    shutil.rmtree("stage/pages")


def removes_a_parameter(path):
    # ruleid: uncontained-tree
    shutil.rmtree(path)


def checks_a_marker(path):
    if not (path / ".ours").is_file():
        raise ValueError(path)
    # ok: uncontained-tree
    shutil.rmtree(path)


def empty_values():
    # ruleid: empty-value-widens-target
    shutil.rmtree(os.getenv("PREFIX", "") + "/lib")
    # ok: empty-value-widens-target
    shutil.rmtree(os.getenv("PREFIX", "stage") + "/lib")
    # ruleid: empty-value-widens-command
    os.system('rm -rf "$STAGE"/*')
    # ok: empty-value-widens-command
    os.system('rm -rf "${STAGE:?}"/*')


def swallows_chdir():
    with contextlib.suppress(OSError):
        os.chdir("spool")
    for name in os.listdir():
        # ruleid: unchecked-directory-change
        os.remove(name)


def protected():
    # ruleid: protected-target
    shutil.rmtree(Path.home())
    # ok: protected-target
    shutil.rmtree(Path.home() / ".cache" / "tool")


def pastes(out):
    # ruleid: target-splits
    os.system(f"rm -rf {out}/html")
    # ok: target-splits
    os.system(f"rm -rf {shlex.quote(out)}/html")


def outside_names():
    name = sys.argv[1]
    print(name)
    # ruleid: uncontained-input
    os.remove(os.path.join("uploads", name))
    # ok: uncontained-input
    os.remove(os.path.join("uploads", os.path.basename(name)))


def prefix(base, name):
    path = (base / name).resolve()
    if str(path).startswith(str(base)):
        # ruleid: weak-containment
        path.unlink()
    if base in path.parents:
        # ok: weak-containment
        path.unlink()
