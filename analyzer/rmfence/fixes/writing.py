"""Writes users' files so that a failure leaves them as they were."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_WRITABLE = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def replace_file(path: str, expected: bytes, new: bytes) -> None:
    """Atomically replace the file that `path` leads to, if it still holds `expected`."""
    with _blaming(path):
        real = os.path.realpath(path)
        status = os.stat(real)
        if not stat.S_ISREG(status.st_mode):
            raise OSError(errno.EINVAL, "it is not a regular file")
        # Renaming over a read-only file would succeed, and root may write to anything.
        if not status.st_mode & _WRITABLE or not os.access(real, os.W_OK):
            raise OSError(errno.EACCES, "the file is read-only")
        with _staged(real, new, mode=0o600) as staged:
            _copy_metadata(real, status, staged)
            if not _holds(real, expected):
                raise OSError(errno.EBUSY, "the file changed after it was read")
            os.replace(staged, real)


def create_file(path: str, data: bytes) -> None:
    """Create a file whole. One that is there already must hold the same bytes."""
    with _blaming(path):
        if not os.path.lexists(path):
            with _staged(path, data, mode=0o666) as staged, suppress(FileExistsError):
                _publish(staged, path)
        if not _holds(path, data):
            raise OSError(errno.EEXIST, "a different file of that name exists")


def _publish(staged: str, path: str) -> None:
    """Give the staged file its name, and fail if the name is taken."""
    try:
        os.link(staged, path)
    except FileExistsError:
        raise
    except OSError:
        # The filesystem has no hard links: claim the name, then fill it.
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL))
        try:
            os.replace(staged, path)
        except OSError:
            os.remove(path)
            raise


@contextmanager
def _staged(beside: str, data: bytes, mode: int) -> Iterator[str]:
    """A temp file whose data is on the disk. Its name is gone afterwards, whatever happens."""
    path = os.path.join(os.path.dirname(beside), f".rmfence-{os.urandom(6).hex()}.tmp")
    try:
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        yield path
    finally:
        with suppress(OSError):
            os.remove(path)


def _copy_metadata(original: str, status: os.stat_result, staged: str) -> None:
    if hasattr(os, "chown"):
        # Apart, as a user may be allowed to give the group and not the owner.
        for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):
                os.chown(staged, owner, group)
    if hasattr(os, "listxattr"):
        with suppress(OSError):
            for name in os.listxattr(original):
                with suppress(OSError):
                    os.setxattr(staged, name, os.getxattr(original, name))
    # Last, because a change of owner clears the set-id bits.
    if stat.S_IMODE(os.stat(staged).st_mode) != stat.S_IMODE(status.st_mode):
        os.chmod(staged, stat.S_IMODE(status.st_mode))


def _holds(path: str, data: bytes) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(len(data) + 1) == data


@contextmanager
def _blaming(path: str) -> Iterator[None]:
    """Errors name the user's file, not the temp file."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from error
