"""One line a finding, and the summary that the text format shares."""

from collections import Counter
from typing import TextIO

from rmfence.model.finding import Finding, Severity
from rmfence.model.source import Span
from rmfence.reports.report import Report, shown_path
from rmfence.reports.terminal import BOLD, CYAN, GREEN, RED, YELLOW, Terminal

COLOURS = {Severity.ERROR: RED, Severity.WARNING: YELLOW, Severity.NOTE: CYAN}


def write(report: Report, stream: TextIO) -> None:
    terminal = Terminal(stream)
    for finding in report.findings:
        print(one_line(finding, terminal), file=stream)
    print(summary(report, terminal), file=stream)


def location(span: Span) -> str:
    place = f"{shown_path(span.path)}:{span.line}:{span.column}"
    # A GitHub runner obeys a line that starts with `::`.
    return f"./{place}" if place.lstrip().startswith("::") else place


def cell_note(finding: Finding) -> str:
    return f" (cell {finding.cell})" if finding.cell else ""


def heading(finding: Finding) -> str:
    return f"{finding.severity}[{finding.code}]"


def one_line(finding: Finding, terminal: Terminal) -> str:
    place = terminal.paint(terminal.safe(location(finding.span)), BOLD)
    kind = terminal.paint(heading(finding), COLOURS[finding.severity])
    return f"{place}: {kind}: {terminal.safe(finding.message)}{cell_note(finding)}"


def summary(report: Report, terminal: Terminal) -> str:
    findings = report.findings
    if not (report.files_checked or findings or report.hidden):
        return terminal.paint("No files were checked: found no script.", YELLOW)
    counts = Counter(finding.severity for finding in findings)
    totals = [
        terminal.paint(_counted(counts[severity], str(severity)), colour)
        for severity, colour in COLOURS.items()
        if counts[severity]
    ]
    if report.hidden:
        totals.append(f"{report.hidden} below --min-severity")
    sentences = [
        f"Checked {_counted(report.files_checked, 'file')} with "
        f"{_counted(report.deletions, 'deletion')}: "
        f"{', '.join(totals) or terminal.paint('no findings', GREEN)}."
    ]
    unread = {finding.span.path for finding in findings if finding.code == "RMF900"}
    if unread:
        sentences.append(f"{_counted(len(unread), 'file')} not analysed in full.")
    if report.suppressed:
        sentences.append(f"{report.suppressed:,} suppressed.")
    if report.fixed:
        sentences.append(terminal.paint(f"Fixed {report.fixed}.", GREEN))
    fixable = Counter(filter(None, map(report.fix_flags, findings)))
    if fixable:
        offers = (f"{count} fixable with {flags}" for flags, count in sorted(fixable.items()))
        sentences.append(", ".join(offers) + ".")
    return " ".join(sentences)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
