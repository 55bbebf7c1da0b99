"""Text from a script or a payload need not be something that the system takes as a path."""

import os


def can_be_path(text: str) -> bool:
    try:
        return b"\0" not in os.fsencode(text)
    except UnicodeError:
        return False
