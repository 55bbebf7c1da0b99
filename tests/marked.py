"""Fixtures that say what they expect: `# RMF101 error` on each line that must be reported.

A file holds many cases, each under a `#: title` line and after the file's shared head. A line with
no mark must have no error or warning; `# quiet` rules out a note too. Nothing here is ever run.
"""

import re
from pathlib import Path

import pytest

from scanning import scan

_MARK = re.compile(r"# (RMF\d+) (error|warning|note)\b")


def cases(folder, pattern="*.txt"):
    found = []
    for path in sorted(Path(folder).glob(pattern)):
        head, *rest = re.split(r"(?m)^#: (.*)\n", path.read_text(encoding="utf-8"))
        for title, body in zip(rest[::2], rest[1::2], strict=True):
            found.append(pytest.param(head + body, id=f"{path.stem}: {title}"))
    return found


def check_marks(text, name="script.py", **settings):
    return compare_marks(text, scan(text, name, **settings))


def compare_marks(text, findings):
    lines = dict(enumerate(text.splitlines(), 1))
    expected = {(n, *mark.groups()) for n, line in lines.items() if (mark := _MARK.search(line))}
    noted = {n for n, line in lines.items() if line.endswith((" note", "# quiet"))}
    found = {
        (finding.span.line, finding.code, str(finding.severity))
        for finding in findings
        if str(finding.severity) != "note" or finding.span.line in noted
    }
    assert found == expected, [finding.message for finding in findings]
    return findings
