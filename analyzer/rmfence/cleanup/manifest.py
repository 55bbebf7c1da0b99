"""A record of what a script creates.

Format 1 is JSON lines: `{"rmfence_manifest": 1}`, then a `{"path", "identity"}` for each entry. It
is only ever appended to, so a script that dies leaves a manifest of what it had made.
"""

from __future__ import annotations

import json
import os
import re
import shutil
from collections.abc import Iterable
from typing import IO, Any

from rmfence.cleanup.entries import (
    AnyPath,
    Entry,
    entries_of,
    entry_at,
    full_path,
    identity_of,
    lies_in,
    read_stored,
)

VERSION = 1
_KEY = "rmfence_manifest"

Listing = dict[str, list[int] | None]
"""Identities by normalised full path; None where only the name is known."""


class ManifestError(ValueError):
    """The message names the file and the cause."""


class Manifest:
    """Records entries as they are made. Several scripts may add to one file."""

    def __init__(self, path: AnyPath) -> None:
        self.path = full_path(path)

    def __enter__(self) -> Manifest:
        self._append([])
        return self

    def __exit__(self, *exception: object) -> None:
        """Each entry is written when it is added, so nothing is left to do."""

    def add(self, *paths: AnyPath) -> int:
        """Record files, links and folders with all that they hold now. Gives the count."""
        return self._append([entry for path in paths for entry in entries_of(full_path(path))])

    def mkdir(self, path: AnyPath) -> None:
        """As `os.makedirs(path, exist_ok=True)`, recording only the folders that were not there."""
        missing = []
        folder = full_path(path)
        while not os.path.lexists(folder) and folder not in missing:
            missing.append(folder)
            folder = os.path.dirname(folder)
        os.makedirs(path, exist_ok=True)
        self._append(map(entry_at, reversed(missing)))

    def open(self, path: AnyPath, mode: str = "w", **options: Any) -> IO[Any]:
        """Create a file and record it. A file that is already there is not the script's own."""
        self.mkdir(os.path.dirname(full_path(path)))
        file: IO[Any] = open(path, mode.replace("w", "x").replace("a", "x"), **options)  # noqa: SIM115
        if "r" not in mode:
            self.add(path)
        return file

    def copytree(self, source: AnyPath, destination: AnyPath) -> None:
        """As `shutil.copytree` with symlinks kept, recording the copy."""
        self.mkdir(os.path.dirname(full_path(destination)))
        shutil.copytree(source, destination, symlinks=True)
        self.add(destination)

    def _append(self, entries: Iterable[Entry]) -> int:
        lines = [json.dumps({"path": each.path, "identity": identity_of(each)}) for each in entries]
        with open(self.path, "a+b", buffering=0) as file:
            if not file.seekable():
                raise ManifestError(f"{self.path} is not a regular file, so nothing was added")
            file.seek(0)
            head = file.read(4096)
            first, *_ = _lines(head)
            if first and not _is_header(first, self.path):
                raise ManifestError(f"{self.path} is not an rmfence manifest, so nothing was added")
            # A leading line end keeps a line that a killed script left half written apart.
            start = "" if first else json.dumps({_KEY: VERSION})
            text = "\n".join([start, *lines, ""]) if lines or start else ""
            data = text.encode(_encoding(head))
            try:
                while data:  # Only the write after a short one gives the cause.
                    data = data[file.write(data) :]
            except OSError as error:
                if not head and file.tell() < len(start):
                    file.truncate(0)  # Half a header would make it no manifest.
                cause = f"could not be written in full ({error.strerror})"
                raise ManifestError(f"{self.path} {cause}; add the same paths again") from None
        return len(lines)


def _encoding(data: bytes) -> str:
    # Windows PowerShell saves UTF-16.
    return {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}.get(data[:2], "utf-8")


def _lines(data: bytes) -> list[str]:
    """At least one, and the first is blank only if all are."""
    encoding = _encoding(data)
    text = data.decode(encoding, "surrogateescape" if encoding == "utf-8" else "replace")
    return re.split(r"\r\n?|\n", text.removeprefix("\ufeff").strip())


def _is_header(line: str, path: str) -> bool:
    try:
        version = json.loads(line)[_KEY]
    except (ValueError, KeyError, TypeError, RecursionError):
        return False
    if isinstance(version, int) and version > VERSION:
        raise ManifestError(f"{path} has format {version}, which needs a newer rmfence")
    if version != VERSION:
        raise ManifestError(f"{path} has the format {json.dumps(version)}, where {VERSION} belongs")
    return True


def read(path: str, targets: list[str]) -> Listing:
    try:
        first, *lines = _lines(read_stored(path))
    except OSError as error:
        raise ManifestError(f"{path} cannot be read ({error.strerror})") from None
    if not first:
        raise ManifestError(f"{path} is empty")
    if not _is_header(first, path):
        return _plain_list("\n".join([first, *lines]), path, targets)
    listing: Listing = {}
    for line in lines:
        # A damaged line lists nothing, so its entry stops the clean-up as unlisted.
        try:
            record = json.loads(line)
            listing[os.path.normcase(record["path"])] = record["identity"]
        except (ValueError, KeyError, TypeError, RecursionError):
            continue
    return listing


def _plain_list(text: str, path: str, targets: list[str]) -> Listing:
    try:
        names = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ManifestError(f"{path} is neither a manifest nor a JSON list ({error})") from None
    if not isinstance(names, list) or not all(
        isinstance(n, str) and n and "\0" not in n for n in names
    ):
        raise ManifestError(f"{path} is neither a manifest nor a JSON list of paths")

    def hits(paths: list[str]) -> int:
        return sum(
            os.path.lexists(p) and any(lies_in(p, target) for target in targets) for p in paths
        )

    # Relative paths start at the current folder, the list's own, or the target: whichever fits.
    bases = dict.fromkeys([os.getcwd(), os.path.dirname(path), *targets])
    readings = ([full_path(os.path.join(base, name)) for name in names] for base in bases)
    return dict.fromkeys(map(os.path.normcase, max(readings, key=hits)))
