"""Findings that a project has accepted for now.

Format 1 is JSON with one entry a line, so that it diffs well. An entry names a file relative to the
baseline, a rule and the code's text, never a line number, and counts its occurrences.
"""

import json
import os
from collections import Counter
from typing import NamedTuple

from rmfence.model.finding import Finding
from rmfence.model.source import Source
from rmfence.sources.decoding import decode
from rmfence.sources.reading import UnreadableError, read_bytes

VERSION = 1


class BaselineError(Exception):
    """The message names the file and the cause."""


class Entry(NamedTuple):
    path: str
    code: str
    text: str


def code_at(finding: Finding, source: Source | None) -> str:
    """The finding's code without its white space, so that a formatter changes nothing."""
    if source is None or finding.span.end_line > len(source.line_starts):
        return ""
    start, end = source.offsets(finding.span)
    return "".join(source.text[start:end].split()).replace(",)", ")").replace("'", '"')


class Baseline:
    def __init__(self, path: str) -> None:
        self.path = os.path.abspath(path)
        self._entries: dict[str, Counter[Entry]] = {}

    def read(self) -> "Baseline":
        try:
            document = json.loads(decode(read_bytes(self.path)).text)
            if document["version"] != VERSION:
                raise UnreadableError(f"its format {document['version']} needs a newer rmfence")
            for each in document["findings"]:
                path = os.path.normpath(each["path"]).replace(os.sep, "/")
                entry = Entry(path, each["code"], each["text"])
                self._entries.setdefault(path, Counter())[entry] += int(each["count"])
        except UnreadableError as error:
            raise BaselineError(f"{self.path}: {error}") from None
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise BaselineError(f"{self.path}: it is not a baseline ({error})") from None
        return self

    def _relative(self, path: str) -> str:
        try:
            path = os.path.relpath(path, os.path.dirname(self.path))
        except ValueError:  # On another drive.
            path = os.path.abspath(path)
        return path.replace(os.sep, "/")

    def _entry(self, finding: Finding, source: Source) -> Entry:
        return Entry(self._relative(source.path), finding.code, code_at(finding, source))

    def apply(self, findings: list[Finding], source: Source) -> tuple[list[Finding], list[Entry]]:
        """The findings beyond the accepted counts, and the file's entries that matched too few."""
        left = Counter(self._entries.get(self._relative(source.path), ()))
        new = []
        for finding in findings:
            entry = self._entry(finding, source)
            if left[entry] > 0:
                left[entry] -= 1
            else:
                new.append(finding)
        return new, sorted(+left)

    def of_missing_files(self) -> list[Entry]:
        folder = os.path.dirname(self.path)
        gone = (path for path in self._entries if not os.path.lexists(os.path.join(folder, path)))
        return sorted(entry for path in gone for entry in self._entries[path])

    def record(self, findings: list[Finding], source: Source) -> None:
        """Replace one file's entries. Those of files that were not checked stay."""
        entries = Counter(self._entry(finding, source) for finding in findings)
        self._entries[self._relative(source.path)] = entries

    def as_bytes(self) -> bytes:
        missing = set(self.of_missing_files())
        lines = [
            f"\n  {json.dumps({**entry._asdict(), 'count': count})}"
            for path in sorted(self._entries)
            for entry, count in sorted(self._entries[path].items())
            if entry not in missing
        ]
        return f'{{"version": {VERSION}, "findings": [{",".join(lines)}\n]}}\n'.encode()
