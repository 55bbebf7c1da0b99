"""A cheap test that lets most scripts pass without being parsed."""

import re

from rmfence.languages.commands import TELLTALES

_QUOTING = re.compile(r"""\\\r?\n|\$(?=['"])|['"\\]""")
_TELLTALE = re.compile(rf"(?<!\w)(?:{'|'.join(TELLTALES)})(?![\w-])")
_COMMENT_LINE = re.compile(r"^[ \t]*#.*", re.MULTILINE)


def may_delete(text: str) -> bool:
    """Whether the text spells a deleting word, however it is quoted."""
    return bool(_TELLTALE.search(text) or _TELLTALE.search(_QUOTING.sub("", text)))


def code_may_delete(text: str) -> bool:
    return may_delete(_COMMENT_LINE.sub("", text))
