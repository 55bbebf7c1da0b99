"""A cheap test that lets most scripts pass without being parsed."""

import re

from rmfence.languages.commands import TELLTALES

_OWN = "remove-item|ri|rm|rmdir|rd|del|erase|move-item|mi|mv|move|delete(?:directory|file|folder)?"
_DELETES = re.compile(rf"(?i)(?<![\w$-])(?:{_OWN}|rmtree|unlink|robocopy)(?![\w-])")
_MAY_LEAD_TO_DELETE = re.compile(
    rf"(?i)(?<!\w)(?:{'|'.join(TELLTALES)}|powershell|pwsh|py|(?:python|pypy)[\d.]*w?)(?![\w-])"
)
_QUOTING = re.compile("[`'\"]")
_COMMENT = re.compile(r"(?ms)<#.*?#>|^[ \t]*#[^\n]*")


def may_delete(text: str) -> bool:
    """Whether the text spells a deleting word or starts an interpreter, however it is quoted."""
    spellings = (text, _QUOTING.sub("", text))
    return any(_DELETES.search(each) or _MAY_LEAD_TO_DELETE.search(each) for each in spellings)


def names_deleter(code: str) -> bool:
    return _DELETES.search(_COMMENT.sub("", code)) is not None
