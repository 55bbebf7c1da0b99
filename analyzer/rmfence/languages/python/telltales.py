"""Text by which a command line inside Python gives away that it may delete."""

import re
from collections.abc import Iterable

from rmfence.model.target import Part

# A word, and the spellings of which one must occur for that word to count.
_SPELLINGS = {
    "rm": ("rm -", '"rm"', "'rm'", '"rm ', "'rm ", '/rm"', "/rm'"),
    "delete": (" -delete", '"-delete', "'-delete", "--delete"),
    "clean": ("git clean", '"clean", "-', "'clean', '-"),
    "worktree": ("worktree remove", '"worktree"', "'worktree'"),
    "rd": ("rd /", '"rd"', "'rd'"),
    "del": ("del /", '"del"', "'del'"),
    "rimraf": ("rimraf",),
    "robocopy": ("robocopy",),
    "Remove-Item": ("Remove-Item",),
    "RD": ("RD /",),
    "RMDIR": ("RMDIR /",),
    "DEL": ("DEL /",),
}
COMMAND_WORDS = frozenset(_SPELLINGS)
STARTS_PROGRAMS = frozenset(
    {"run", "call", "check_call", "check_output", "Popen", "system", "popen", "getoutput"}
)

_COMMAND = re.compile(
    r"(?i)(?:^|[\s;&|(/])(?:rm|rd|rmdir|del|erase|rimraf|robocopy|remove-item|worktree|clean)(?:\s|$)"
    r"|-delete|rmtree|unlink|os\.remove|-enc"
)
_CMD_SYNTAX = re.compile(
    r"(?i)(?:^|&)\s*(?:(?:rd|rmdir|del|erase)\b.* /[sqf]\b|del |mklink |robocopy )"
)


def command_words_in(text: str) -> set[str]:
    return {word for word, spellings in _SPELLINGS.items() if any(s in text for s in spellings)}


def may_be_deleting_command(line: str) -> bool:
    return _COMMAND.search(line) is not None


def is_cmd_syntax(parts: Iterable[Part]) -> bool:
    """`os.system` uses whichever shell the platform has; the text shows which was meant."""
    line = "".join(part if isinstance(part, str) else "x" for part in parts)
    return _CMD_SYNTAX.search(line) is not None
