"""Moves a tree so that, at every instant, each file is whole in its old place or its new one."""

import errno
import filecmp
import os
import shutil
import stat
import sys

from rmfence.cleanup.entries import Entry, Progress, entries_of, entry_at, erase


def move(source: str, destination: str, staging: str, progress: Progress | None) -> None:
    """Rename; or, across filesystems, copy to `staging` beside the destination and verify first."""
    try:
        _rename_new(source, destination)
        return
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
    try:
        copied = _copy(source, staging, progress)
        if copied != [_signature(entry) for entry in entries_of(source)]:
            raise OSError(errno.EBUSY, "it changed while it was being copied", source)
        _rename_new(staging, destination)
    except BaseException:
        if os.path.lexists(staging):
            erase(staging, even_read_only=True)
        raise
    flush(os.path.dirname(destination))
    erase(source, even_read_only=True)


def _rename_new(source: str, destination: str) -> None:
    if os.path.lexists(destination):
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), destination)
    os.rename(source, destination)


def _signature(entry: Entry) -> tuple[str, int, int, int]:
    return entry.path, entry.status.st_ino, entry.status.st_size, entry.status.st_mtime_ns


def _copy(
    source: str, destination: str, progress: Progress | None
) -> list[tuple[str, int, int, int]]:
    entries = list(entries_of(source))
    copies = [destination + entry.path[len(source) :] for entry in entries]
    for count, (entry, copy) in enumerate(zip(entries, copies, strict=True), 1):
        _copy_one(entry, copy)
        if progress:
            progress("copying", count)
    # Last, and inner ones first: a read-only folder takes no more files.
    for entry, copy in zip(reversed(entries), reversed(copies), strict=True):
        if entry.is_folder:
            flush(copy)
            _copy_attributes(entry, copy)
    return list(map(_signature, entries))


def _copy_one(entry: Entry, copy: str) -> None:
    mode = entry.status.st_mode
    if entry.is_folder:
        os.mkdir(copy, stat.S_IRWXU)
    elif stat.S_ISLNK(mode):
        os.symlink(os.readlink(entry.path), copy, os.path.isdir(entry.path))
    elif stat.S_ISREG(mode):
        shutil.copyfile(entry.path, copy, follow_symlinks=False)
        flush(copy)
        if not is_same(entry.path, copy):
            raise OSError(errno.EIO, "its copy differs from it", entry.path)
        _copy_attributes(entry, copy)
    elif sys.platform == "win32":
        import _winapi

        _winapi.CreateJunction(os.readlink(entry.path).removeprefix("\\\\?\\"), copy)
    elif stat.S_ISFIFO(mode):
        os.mkfifo(copy, stat.S_IMODE(mode))
    else:
        raise OSError(errno.EINVAL, "it cannot be copied to another filesystem", entry.path)


def _copy_attributes(entry: Entry, copy: str) -> None:
    if sys.platform != "win32" and os.geteuid() == 0:
        os.chown(copy, entry.status.st_uid, entry.status.st_gid)
    shutil.copystat(entry.path, copy)


def flush(path: str) -> None:
    """Make a file's content, or a folder's names, outlast a power cut."""
    if sys.platform == "win32" and os.path.isdir(path):
        return
    descriptor = os.open(path, os.O_RDWR if sys.platform == "win32" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def is_same(one: str, other: str) -> bool:
    """Whether two entries that are not folders hold the same."""
    first, second = entry_at(one), entry_at(other)
    mode = first.status.st_mode
    if (
        first.is_folder
        or second.is_folder
        or stat.S_IFMT(mode) != stat.S_IFMT(second.status.st_mode)
    ):
        return False
    if stat.S_ISREG(mode):
        filecmp.clear_cache()
        return filecmp.cmp(one, other, shallow=False)
    return stat.S_ISFIFO(mode) or os.readlink(one) == os.readlink(other)
