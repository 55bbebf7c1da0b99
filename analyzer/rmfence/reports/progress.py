"""One line of progress on standard error, where that is a terminal."""

import contextlib
import sys
import time
from collections.abc import Iterator

from rmfence.reports.terminal import printable

_QUIET_SECONDS = 0.5
_SECONDS_BETWEEN = 0.1


class ProgressLine:
    def __init__(self) -> None:
        self._due = time.monotonic() + _QUIET_SECONDS if sys.stderr.isatty() else float("inf")
        self._width = 0

    def __call__(self, doing: str, count: int) -> None:
        if (now := time.monotonic()) >= self._due:
            self._due = now + _SECONDS_BETWEEN
            self._show(printable(f"{doing} {count:,}" if count else doing))

    def print(self, text: str) -> None:
        self.clear()
        print(text, flush=True)

    def clear(self) -> None:
        if self._width:
            self._show("")

    def _show(self, text: str) -> None:
        print(text.ljust(self._width), end="\r", file=sys.stderr, flush=True)
        self._width = len(text)


@contextlib.contextmanager
def progress_line() -> Iterator[ProgressLine]:
    line = ProgressLine()
    try:
        yield line
    finally:
        line.clear()
