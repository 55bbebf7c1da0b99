"""Text by which Python code, or a command line inside it, gives away that it may delete."""

import re
from collections.abc import Iterable

from rmfence.languages.python.words import Haystack
from rmfence.model.target import Part

_DELETERS = (
    *("rmtree", "unlink", "rmdir", "removedirs", "remove_tree", "send2trash", "safe_delete"),
    *("os.remove", "shutil.move"),
)
_AFTER_RENAMED_MODULE = r"(?: +as |\s*[,)\n]|\s+import\s+(?:\*|\(|[^\n]*(?:move\b|\\)))"
_RENAMES = ("os.rename", "os.renames", "os.replace")
# With one argument: `str.replace` takes two.
_RENAMING_METHOD = re.compile(r"\.(rename|replace|move|move_into)\((?:[^,()=]|\([^()]*\))+\)")
_WALKS = ("walk(", "glob(", "listdir(", "scandir(", "iterdir(")

RECURSIVE_WALKS = ("walk(", "rglob(", "**/")
LISTINGS_AND_INPUTS = (
    *RECURSIVE_WALKS,
    *("listdir(", "scandir(", "iterdir("),
    *("argv", "parse_args", "Namespace", "click", "typer", "docopt", "Fire(", "input("),
    *("flask", "fastapi", "django", "request."),
    *("commonp", "relative_to(", "abspath(", "realpath(", "resolve(", "normpath("),
)
"""In a module with none of these, a single file's path is rarely worth tracing."""
TELLING_IN_FUNCTION = frozenset({"glob", "iglob", "parents", "request", "startswith", "stdin"})
"""More of the same, but too common to say anything of a whole module."""

# A word of a command line, and the spellings of which one must occur for that word to count.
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
_WORD_SPELLED = {each: word for word, spellings in _SPELLINGS.items() for each in spellings}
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


def primitives_in(text: str, haystack: Haystack) -> set[str]:
    """The words by which this text may name a deleting call of the library, or a command."""
    words = haystack.among(_DELETERS)
    words.update(_WORD_SPELLED[spelled] for spelled in haystack.among(_WORD_SPELLED))
    if "move" in haystack and _renames_module(text, haystack):
        words |= {"remove", "move"}
    if "TemporaryDirectory" in haystack and "mount" in haystack:
        words.add("TemporaryDirectory")
    if "safe_delete" in words:
        words.add("remove")
    # A rename matters only for the results of a traversal.
    if haystack.holds_any(_WALKS):
        words.update(haystack.among(_RENAMES), _RENAMING_METHOD.findall(text))
    return words


def _renames_module(text: str, haystack: Haystack) -> bool:
    """Whether `os.remove` or `shutil.move` may go by another spelling."""
    for module in haystack.among(("os", "shutil")):
        for match in re.finditer(module + _AFTER_RENAMED_MODULE, text):
            start = match.start()
            if start and (text[start - 1].isalnum() or text[start - 1] in "_."):
                continue
            is_value = match[0][-1] in ",)\n" and "import" not in match[0]
            if not is_value or text[max(0, start - 8) : start].rstrip().endswith(("getattr(", "=")):
                return True
    return False


def is_idle_word(word: str, text: str) -> bool:
    """Whether a command's word stands in this text only as an ordinary word."""
    return word in _SPELLINGS and not any(each in text for each in _SPELLINGS[word])


def may_be_deleting_command(line: str) -> bool:
    return _COMMAND.search(line) is not None


def is_cmd_syntax(parts: Iterable[Part]) -> bool:
    """`os.system` uses whichever shell the platform has; the text shows which was meant."""
    line = "".join(part if isinstance(part, str) else "x" for part in parts)
    return _CMD_SYNTAX.search(line) is not None
