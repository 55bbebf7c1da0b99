"""Questions about a real path that its spelling answers."""

import os


def can_be_path(text: str) -> bool:
    """Text from a script or a payload may hold what the system takes in no path."""
    try:
        return b"\0" not in os.fsencode(text)
    except UnicodeError:
        return False


def is_within(path: str, folder: str) -> bool:
    """Whether a path is the folder or lies below it."""
    inner, outer = (os.path.normcase(os.path.join(each, "")) for each in (path, folder))
    return inner.startswith(outer)


def with_slashes(path: str) -> str:
    return path.replace(os.sep, "/")
