"""From a script to its findings: front end, rules, selection."""

from typing import NamedTuple

from rmfence.languages import analyse
from rmfence.languages.context import Context, Options
from rmfence.model.deletion import Gap
from rmfence.model.finding import Finding, Severity
from rmfence.model.source import Language, Source, Span
from rmfence.rules import RULES, evaluate, one_per_deletion, rmf900_not_analysed
from rmfence.settings import Settings
from rmfence.sources.reading import Script, read_source


class Result(NamedTuple):
    findings: list[Finding]
    deletions: int
    """How many deleting calls and commands were seen, with a finding or without."""


class Checker:
    """Lasts for one run: front ends keep what they learn of other files in it."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._rules = [rule for rule in RULES.values() if settings.enables(rule)]
        self._context = Context(read_source, Options(settings.target_version, settings.helper))

    def check(self, source: Source) -> Result:
        try:
            deletions, gaps = analyse(source, self._context)
            findings = [found for each in deletions for found in evaluate(each, self._rules)]
        except RecursionError:
            return self.not_analysed(source.path, "it is nested too deeply (RecursionError)")
        except Exception as error:  # One file's failure must neither stop the run nor pass.
            cause = f"rmfence failed on it ({type(error).__name__}: {error})"
            return self.not_analysed(source.path, cause)
        places = {deletion.span for deletion in deletions}
        findings = one_per_deletion(findings + self._gap_findings(gaps))
        return Result(_with_cells(findings, source), len(places))

    def due(self, source: Source, threshold: Severity) -> list[Finding]:
        """What a fix must clear, and RMF900 even if ignored: it shows that a fix broke a file."""
        rules, self._rules = self._rules, [*self._rules, rmf900_not_analysed.RULE]
        try:
            findings = self.check(source).findings
        finally:
            self._rules = rules
        return [f for f in findings if f.severity >= threshold or f.code == "RMF900"]

    def check_script(self, script: Script) -> Result:
        """As `check`, and says so when deletions were read in a guessed encoding."""
        result = self.check(script.source)
        if script.decoded.problem is None or not result.deletions:
            return result
        doubt = self.not_analysed(script.source.path, script.decoded.problem)
        return Result(doubt.findings + result.findings, result.deletions)

    def not_analysed(self, path: str, reason: str) -> Result:
        """The result for a whole file that could not be checked."""
        return Result(self._gap_findings([Gap(Span(path, 1, 1, 1, 1), reason)]), 0)

    def _gap_findings(self, gaps: list[Gap]) -> list[Finding]:
        if not gaps or rmf900_not_analysed.RULE not in self._rules:
            return []
        return [rmf900_not_analysed.finding_for(gap) for gap in gaps]


def _with_cells(findings: list[Finding], source: Source) -> list[Finding]:
    if source.language is not Language.NOTEBOOK or not findings:
        return findings
    from rmfence.languages.notebook import cell_numbers

    cells = cell_numbers(source, [finding.span for finding in findings])
    return [finding._replace(cell=cell) for finding, cell in zip(findings, cells, strict=True)]
