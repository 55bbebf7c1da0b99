"""A record of what a script creates.

Format 1 is JSON lines: `{"rmfence_manifest": 1}`, then a `{"path", "identity"}` for each entry. It
is only ever appended to, so a script that dies leaves a manifest of what it had made.
"""

from __future__ import annotations

import json
import os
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
            file.seek(0)
            head = file.read(4096)
            if head.strip() and not _is_header(_decoded(head).splitlines()[0], self.path):
                raise ManifestError(f"{self.path} is not an rmfence manifest, so nothing was added")
            # A leading line end keeps a line that a killed script left half written apart.
            start = "" if head.strip() else json.dumps({_KEY: VERSION})
            data = "\n".join([start, *lines, ""]).encode() if lines or start else b""
            if file.write(data) != len(data):
                raise ManifestError(f"{self.path} could not be written in full")
        return len(lines)


def _decoded(data: bytes) -> str:
    # Windows PowerShell saves UTF-16.
    is_wide = data[:2] in (b"\xff\xfe", b"\xfe\xff")
    return (
        data.decode("utf-16", "replace") if is_wide else data.decode("utf-8-sig", "surrogateescape")
    )


def _is_header(line: str, path: str) -> bool:
    try:
        version = json.loads(line)[_KEY]
    except (ValueError, KeyError, TypeError):
        return False
    if version != VERSION:
        raise ManifestError(f"{path} has format {version}, which needs a newer rmfence")
    return True


def read(path: str, targets: list[str]) -> Listing:
    try:
        with open(path, "rb") as file:
            text = _decoded(file.read()).strip()
    except OSError as error:
        raise ManifestError(f"{path} cannot be read ({error.strerror})") from None
    first, *lines = text.split("\n")
    if not _is_header(first, path):
        return _plain_list(text, path, targets)
    listing: Listing = {}
    for line in lines:
        # A damaged line lists nothing, so its entry stops the clean-up as unlisted.
        try:
            record = json.loads(line)
            listing[os.path.normcase(record["path"])] = record["identity"]
        except (ValueError, KeyError, TypeError):
            continue
    return listing


def _plain_list(text: str, path: str, targets: list[str]) -> Listing:
    try:
        names = json.loads(text)
    except ValueError as error:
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
