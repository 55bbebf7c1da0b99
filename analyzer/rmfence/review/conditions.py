"""Notices conditions that a Deletion does not record, such as a test of age or size.

Most only turn a count into "up to", so the text is read loosely and doubt counts as a condition.
"""

import re
from collections.abc import Mapping

from rmfence.model.deletion import Deletion, Protection
from rmfence.model.source import Source

_FIND_RECORDS = (
    r"-(i?name|type|delete|print0?|exec(dir)?|follow|depth|o|or|a|and|[HLPrRfv]+|maxdepth 1"
    r"|mindepth 1)"
)
_FIND_WORD = r"(?<!\S)(?:-m(?:ax|in)depth\s+\d+|-[A-Za-z]\w*|\\?!)"
_CONDITION = r"(?i)(?:\b(?:if|elif|elseif|case|where|where-object|grep|filter)\b|\|\s*\?)(.*)"
_NARROWS = r"\[:\]\s*=|\b(?<!os\.)(?:remove|clear)\(\s*(?:['\"]|\))|\bbreak\b|(?i:-exclude)\b"
_KIND_TEST = r"\b(?:is_?(?:file|dir|link|symlink|junction|link_like)|l?exists)\(|\[ -[defL] "
_NAME_TEST = r"\b(?:endswith|startswith|suffix|fnmatch|match|splitext)\b"


def has_unknown_filter(deletion: Deletion) -> bool:
    walk = deletion.traversal
    return walk is not None and walk.filtered and (not walk.patterns or "*" in walk.patterns)


def with_case_folded(deletion: Deletion, sources: Mapping[str, Source]) -> Deletion:
    """Let the patterns of `find -iname` select either case."""
    walk = deletion.traversal
    if walk is None or (source := sources.get(walk.span.path)) is None:
        return deletion
    start, end = source.offsets(walk.span)
    if "-iname" not in source.text[start:end]:
        return deletion
    patterns = (re.sub(r"\[.*?\]|[A-Za-z]", _either_case, each) for each in walk.patterns)
    return deletion._replace(traversal=walk._replace(patterns=tuple(patterns)))


def _either_case(match: re.Match[str]) -> str:
    letters = match[0].strip("[]")
    return f"[{letters}{letters.lstrip('!').swapcase()}]"


def may_spare_files(deletion: Deletion, sources: Mapping[str, Source]) -> bool:
    if (
        has_unknown_filter(deletion)
        # A mirror spares whatever its source also has.
        or deletion.deleter.startswith(("rsync", "robocopy"))
        or deletion.guarded_by(Protection.OWNERSHIP, Protection.ALLOW_LIST)
    ):
        return True
    walk = deletion.traversal
    if walk is None:
        return False
    source = sources.get(walk.span.path)
    if source is None or walk.span.path != deletion.span.path:
        return True
    start, end = source.offsets(walk.span)
    if walk.name.startswith("find"):
        words = re.findall(_FIND_WORD, source.text[start:end])
        if not all(re.fullmatch(_FIND_RECORDS, word) for word in words):
            return True
    offsets = (start, end, *source.offsets(deletion.span))
    between = source.text[min(offsets) : max(offsets)]
    recorded = f"{_KIND_TEST}|{_NAME_TEST}" if walk.patterns else _KIND_TEST
    return re.search(_NARROWS, between) is not None or any(
        not re.search(recorded, clause)
        for condition in re.findall(_CONDITION, between)
        for clause in re.split(r"\b(?:and|or)\b|&&|\|\|", condition)
    )
