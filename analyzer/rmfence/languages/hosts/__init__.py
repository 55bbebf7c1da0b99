"""What the front ends for files that hold scripts share: Makefiles, YAML, JSON and the like."""

import re

from rmfence.languages.commands import TELLTALES
from rmfence.model.deletion import Analysis, Gap
from rmfence.model.source import Source

_IN_ANY_LANGUAGE = (
    *TELLTALES,
    *("rd", "ri", "del", "erase", "rmdir", "rmtree", "remove", "removedirs", "unlink", "delete"),
    *("robocopy", "move", "send2trash", "powershell", "pwsh"),
)
# A word may follow an escape such as `\n` in JSON or YAML.
_TELLTALE = re.compile(rf"(?:(?<!\w)|(?<=\\[nt]))(?:{'|'.join(_IN_ANY_LANGUAGE)})(?!\w)", re.I)


def may_delete(text: str) -> bool:
    """Whether the text spells a deleting word of any script language."""
    return _TELLTALE.search(text) is not None


def malformed(source: Source, offset: int, reason: str) -> Analysis:
    offset = min(offset, len(source.text))
    return Analysis([], [Gap(source.span(offset, min(offset + 1, len(source.text))), reason)])


def combined(analyses: list[Analysis]) -> Analysis:
    deletions = [deletion for each in analyses for deletion in each.deletions]
    gaps = dict.fromkeys(gap for each in analyses for gap in each.gaps)
    return Analysis(deletions, list(gaps))
