"""Cheap tests of the text: whether a script can delete, and which variables can bear on that."""

import re

from rmfence.languages.commands import TELLTALES

_WORDS = "|".join(("rd", "rmdir", "del", "erase", "move", *TELLTALES))
_INTERPRETERS = r"powershell|pwsh|(?:python|pypy)[\d.]*w?|py|(?:a|ba|da|k|mk|z)?sh"
_TELLTALE = re.compile(rf"(?<!\w)(?:{_WORDS}|{_INTERPRETERS})(?![\w-])", re.IGNORECASE)
_ESCAPES = re.compile(r"\^(?:\r?\n)?")
_USES_PATHS = re.compile(r"\b(?:cd|chdir|pushd|mklink|md|mkdir|for|exist|call)\b", re.IGNORECASE)
_NAMES = re.compile(r"(?<=[%!])[^%!:\s]+(?=[%!:])")
ASSIGNED = re.compile(r"""\bset\s*(?:/[ap]\s*)?"?([^\s="]+)=""", re.IGNORECASE)


def may_delete(text: str) -> bool:
    return bool(_TELLTALE.search(_ESCAPES.sub("", text)))


def relevant_variables(text: str) -> set[str]:
    """The names worth tracking. Leaving out the rest keeps menus and counters cheap."""
    lines = [
        (line, {*map(str.upper, _NAMES.findall(line))}, {*map(str.upper, ASSIGNED.findall(line))})
        for line in _ESCAPES.sub("", text).splitlines()
    ]
    # After `set RM=rd /s /q`, a line with `%RM%` deletes.
    aliases = {name for line, _, assigned in lines if may_delete(line) for name in assigned}
    relevant: set[str] = set()
    sources: dict[str, set[str]] = {}
    for line, used, assigned in lines:
        if used & aliases or _TELLTALE.search(line) or _USES_PATHS.search(line):
            relevant |= used
        for name in assigned:
            sources.setdefault(name, set()).update(used)
    pending = list(relevant)
    while pending:
        found = sources.get(pending.pop(), set()) - relevant
        relevant |= found
        pending += found
    return relevant
