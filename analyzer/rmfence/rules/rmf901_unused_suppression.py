from rmfence.model.finding import Finding, Severity
from rmfence.model.source import SCRIPT_LANGUAGES, Language, Span
from rmfence.rules.rule import Example, Rule

_HELP = "remove it, or write the baseline again with `--write-baseline`"


def finding_for(span: Span, what: str) -> Finding:
    return Finding(RULE.code, RULE.name, Severity.NOTE, span, f"{what} matches no finding", _HELP)


RULE = Rule(
    code="RMF901",
    name="unused-suppression",
    summary="A suppression comment or baseline entry matches nothing.",
    severities="note",
    explanation="""\
A stale suppression would hide the next fault that lands on its line. One for a rule that is turned
off is not reported.
""",
    help=dict.fromkeys(SCRIPT_LANGUAGES, _HELP),
    examples=(
        Example(
            Language.SH,
            bad="rm -rf build  # rmfence: ignore[RMF105] the caller checks it\n",
            good='rm -rf "$1"  # rmfence: ignore[RMF105] the caller checks it\n',
        ),
    ),
)
