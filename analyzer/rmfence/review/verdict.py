"""The review itself: follow the command, look at the disk, and say clear, ask or block."""

import os
import re
from collections.abc import Iterator

from rmfence.model.finding import Finding, Severity
from rmfence.model.source import Span
from rmfence.review.follower import trace
from rmfence.review.records import Request, Trace
from rmfence.review.results import Concern, Loss, Review, Verdict
from rmfence.review.wording import headline, shown, where

_SUPPRESSION = r"(?i)rmfence:\s*ignore|#\s*noqa\b(?!:)|#\s*noqa:.*\bRMF"


def review(request: Request) -> Review:
    return judge(trace(request), request)


def judge(traced: Trace, request: Request) -> Review:
    base = os.path.normpath(request.folder)
    losses: list[Loss] = []
    concerns: list[tuple[Span, Concern]] = []
    if traced.deletions:
        # Most commands delete nothing, and an agent waits for every one of them.
        from rmfence.review.weighing import weigh

        losses, concerns = weigh(traced, request)
    for finding in traced.findings:
        if _stands(finding, losses):
            reason = f"{finding.code} {finding.message}"
            concerns.append((finding.span, Concern("ask", reason)))
    concerns += [(gap.span, Concern("ask", f"not reviewed: {gap.reason}")) for gap in traced.unread]
    concerns.sort(key=lambda each: each[1].verdict != "block")

    verdict: Verdict = concerns[0][1].verdict if concerns else "clear"
    spans = list(dict.fromkeys(span for span, _ in concerns))
    reasons = [f"{where(span, base)}: {concern.reason}" for span, concern in concerns]
    reasons += _suppressions(spans, traced, base)
    advice = [*_rewrites(spans, traced, base), *(concern.advice for _, concern in concerns)]
    return Review(
        verdict,
        headline(losses, len(traced.unread), base),
        list(dict.fromkeys(reasons)),
        list(dict.fromkeys(filter(None, advice))),
        traced.findings,
        losses,
    )


def _stands(finding: Finding, losses: list[Loss]) -> bool:
    """Whether a finding is an error, or a warning that the disk cannot rule out."""
    if finding.severity is not Severity.WARNING:
        return finding.severity is Severity.ERROR
    here = [loss for loss in losses if loss.deletion.span == finding.span]
    return not here or any(
        loss.target is None
        or loss.at_least
        or (loss.deletion.splits is not None and re.search(r"\s", loss.target) is not None)
        for loss in here
    )


def _suppressions(spans: list[Span], traced: Trace, base: str) -> Iterator[str]:
    for span in spans:
        source = traced.sources.get(span.path)
        if source is None or span.end_line > len(source.line_starts):
            continue
        lines = [source.line(number) for number in range(span.line, span.end_line + 1)]
        if span.line > 1 and (above := source.line(span.line - 1)).lstrip().startswith("#"):
            lines.append(above)
        if any(re.search(_SUPPRESSION, line) for line in lines):
            yield f"{where(span, base)}: its suppression comment does not lift this verdict"


def _rewrites(spans: list[Span], traced: Trace, base: str) -> Iterator[str]:
    for finding in traced.findings:
        if finding.span not in spans:
            continue
        yield finding.help
        source = traced.sources.get(finding.span.path)
        if finding.fix and source and source.on_disk and os.path.isfile(source.path):
            from shlex import quote

            flags = "--fix" if finding.fix.safe else "--fix --unsafe-fixes"
            flags += " --fail-on note" if finding.severity is Severity.NOTE else ""
            path = shown(source.path, base)
            path = f"./{path}" if path.startswith("-") else path
            yield f"Run `rmfence check {flags} {quote(path)}`."
