"""Unified diffs that `git apply` and `patch -p1` take."""

import os
import re
from difflib import diff_bytes, unified_diff
from typing import TextIO

from rmfence.reports.terminal import CYAN, GREEN, RED, Terminal

_LINE = re.compile(rb"[^\n]*\n|[^\n]+")
_NEEDS_QUOTING = re.compile(rb'[^ -~]|["\\]')
_COLOURS = {"+": GREEN, "-": RED, "@": CYAN}


def file_patch(path: str, old: bytes | None, new: bytes) -> bytes:
    """The change to one file, in its own bytes. With no `old`, the file is new.

    There is no `diff --git` line: with one, git takes paths from the repository's root and
    silently skips the patch when it is applied in a subfolder.
    """
    before = b"/dev/null" if old is None else _header_name("a", path)
    lines = diff_bytes(
        unified_diff, _LINE.findall(old or b""), _LINE.findall(new), before, _header_name("b", path)
    )
    return b"".join(
        line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
        for line in lines
    )


def write_patch(patch: bytes, stream: TextIO) -> None:
    """Exact bytes for a pipe or a file; coloured and harmless text for a terminal."""
    if not stream.isatty():
        stream.buffer.write(patch)
        return
    terminal = Terminal(stream)
    for line in _LINE.findall(patch):
        text = terminal.safe(line.decode("utf-8", "surrogateescape").rstrip("\r\n").expandtabs(4))
        print(terminal.paint(text, _COLOURS.get(text[0], "0")), file=stream)


def _header_name(side: str, path: str) -> bytes:
    name = os.fsencode(f"{side}/{path.lstrip('/')}")
    quoted = _NEEDS_QUOTING.sub(lambda match: b"\\%03o" % ord(match[0]), name)
    if quoted != name:
        return b'"%s"' % quoted
    return name + b"\t" if b" " in name else name
