"""A cheap test that lets most scripts pass without being parsed."""

import re

from rmfence.languages.commands import TELLTALES
from rmfence.languages.lazy_patterns import lazy_pattern

_QUOTING = lazy_pattern(r"""\\\r?\n|\$(?=['"])|['"\\]""")
_TELLTALE = lazy_pattern(rf"(?<!\w)(?:{'|'.join(TELLTALES)})(?![\w-])")
# Code for another interpreter, a sourced file's functions, or a move of what `find` lists.
_INDIRECT = lazy_pattern(
    r"(?im)\b(?:python[\d.]*|pypy\d?|py|pwsh|powershell|cmd|source|trash|robocopy|mv)\b"
    r"|(?:^|[;&])[ \t]*\.[ \t]"
)
_COMMENT_LINE = lazy_pattern(r"^[ \t]*#.*", re.MULTILINE)


def may_delete(text: str) -> bool:
    """Whether the text spells a deleting word, however it is quoted."""
    return bool(_TELLTALE.search(text) or _TELLTALE.search(_QUOTING.sub("", text)))


def code_may_delete(text: str) -> bool:
    return may_delete(_COMMENT_LINE.sub("", text))


def is_worth_reading(text: str) -> bool:
    return may_delete(text) or bool(_INDIRECT.search(text))
