"""Fixtures for `semgrep --test`. They are scanned, never run."""

import os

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
