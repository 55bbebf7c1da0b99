"""GitLab Code Quality."""

from typing import TextIO

from rmfence.model.finding import Severity
from rmfence.reports.concise import cell_note
from rmfence.reports.fingerprints import fingerprints
from rmfence.reports.json_report import write_document
from rmfence.reports.report import Report, shown_path
from rmfence.reports.terminal import printable

_SEVERITIES = {Severity.ERROR: "critical", Severity.WARNING: "major", Severity.NOTE: "info"}


def write(report: Report, stream: TextIO) -> None:
    issues = [
        {
            "description": printable(f"{finding.code}: {finding.message}{cell_note(finding)}"),
            "check_name": finding.code,
            "fingerprint": digest,
            "severity": _SEVERITIES[finding.severity],
            "location": {
                "path": shown_path(finding.span.path),
                "lines": {"begin": finding.span.line, "end": finding.span.end_line},
            },
        }
        for finding, digest in zip(report.findings, fingerprints(report), strict=True)
    ]
    write_document(issues, stream)
