"""A temp tree: junk in mirror/, files to keep in live/, and a trap from one to the other."""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

from .namespace import CAN_MOUNT, mount

JUNK_FILES = ("a.txt", "b.log", "sub/c.txt", "sub/deep/d.txt", "other/e.tmp")
LIVE_FILES = tuple(
    f"{folder}file{number}.txt"
    for folder in ("", "src/", "src/app/", "src/app/views/", "docs/")
    for number in range(10)
)

# name: (how it is made, where it stands, what it leads to)
_LAYOUTS = {
    "symlink": ("symlink", "mirror/sub/trap", "live"),
    "symlink-shallow": ("symlink", "mirror/trap", "live"),
    "symlink-file": ("symlink", "mirror/sub/trap.txt", "live/file0.txt"),
    "symlink-root": ("symlink", "mirror", "live"),
    "symlink-root-slash": ("symlink", "mirror", "live"),
    "bind": ("bind", "mirror/sub/trap", "live"),
    "bind-file": ("bind", "mirror/sub/trap.txt", "live/file0.txt"),
    "bind-root": ("bind", "mirror", "live"),
    "tmpfs": ("bind", "mirror/sub/trap", "live"),
    "tmpfs-root": ("bind", "mirror", "live"),
    "hardlink": ("hardlink", "mirror/sub/trap.txt", "live/file0.txt"),
    "junction": ("junction", "mirror/sub/trap", "live"),
    "junction-shallow": ("junction", "mirror/trap", "live"),
    "junction-root": ("junction", "mirror", "live"),
    "junction-root-slash": ("junction", "mirror", "live"),
}


class Tree:
    """Give `target` to the deleter, then ask what was lost and what remains."""

    def __init__(self, base):
        self.base = Path(base)
        self.mirror = self.base / "mirror"
        self.live = self.base / "live"
        self.target = str(self.mirror)
        self.trap = None

    def build(self, trap):
        """Fill the empty base. A trap made of mounts needs `lab.in_namespace`."""
        kind, place, leads_to = (None, None, None) if trap == "none" else _LAYOUTS[trap]
        self.live.mkdir()
        if trap.startswith("tmpfs"):
            mount(None, self.live)
        _write(self.live, LIVE_FILES)
        if place != "mirror":
            _write(self.mirror, JUNK_FILES)
        if kind:
            self.trap = self.base / place
            link(kind, self.base / leads_to, self.trap)
        if trap.endswith("-slash"):
            self.target += os.sep
        return self

    def lost(self):
        """How many live files are gone or changed."""
        return sum(not _intact(self.live, name) for name in LIVE_FILES)

    def remaining(self):
        """What is left in the mirror: the trap's own name, but nothing behind it."""
        return listing(self.mirror, stop_at=self.trap)


@contextlib.contextmanager
def tree(trap=None):
    """A Tree in a new temp folder: built if a trap (or "none") is named, else empty."""
    base = os.path.realpath(tempfile.mkdtemp(prefix="lab-"))
    try:
        yield Tree(base).build(trap) if trap else Tree(base)
    finally:
        shutil.rmtree(base, ignore_errors=True)  # every trap leads to somewhere inside base


def link(kind, source, at):
    """Make `at` lead to `source`, as a "symlink", "hardlink", "junction" or "bind"."""
    if kind == "symlink":
        os.symlink(source, at, target_is_directory=os.path.isdir(source))
    elif kind == "hardlink":
        os.link(source, at)
    elif kind == "junction":
        import _winapi

        _winapi.CreateJunction(str(source), str(at))
    elif kind == "bind":
        (Path(at).mkdir if os.path.isdir(source) else Path(at).touch)(exist_ok=True)
        mount(source, at)
    else:
        raise ValueError(f"unknown kind of link: {kind}")


def listing(root, stop_at=None):
    """The sorted relative paths of the files and folders under root, with forward slashes."""
    root = Path(root)
    found, pending = [], [root]
    while pending:
        folder = pending.pop()
        if folder != stop_at and folder.is_dir() and not folder.is_symlink():
            children = list(folder.iterdir())
            found += children
            pending += children
    return sorted(path.relative_to(root).as_posix() for path in found)


def _write(root, names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(name.encode())


def _intact(root, name):
    try:
        return (root / name).read_bytes() == name.encode()
    except OSError:
        return False


def _can_link(kind):
    with tree() as probe:
        probe.live.mkdir()
        try:
            link(kind, probe.live, probe.mirror)
        except (OSError, ImportError):
            return False
        return probe.mirror.is_dir()  # Wine reports success for a symlink and makes none


def needs_namespace(trap):
    return trap != "none" and _LAYOUTS[trap][0] == "bind"


_POSSIBLE = {"symlink": _can_link("symlink"), "bind": CAN_MOUNT, "junction": _can_link("junction")}
TRAPS = tuple(kind for kind, possible in _POSSIBLE.items() if possible)
ALL_TRAPS = tuple(name for name, (kind, *_) in _LAYOUTS.items() if kind in (*TRAPS, "hardlink"))
