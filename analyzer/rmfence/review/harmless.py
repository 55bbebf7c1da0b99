"""Knows at a glance that a command line neither deletes nor starts a script of the project.

An agent waits for the hook before every command, and most are of this kind. A "no" only means that
the line gets a full review. Tests hold the tables here to what that review knows.
"""

import os
import re
from itertools import dropwhile

from rmfence.model.source import Language
from rmfence.review.plain_line import Command, commands_of, is_assignment, text_of


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


SHELL_WORDS = _names(
    "if then elif else fi for select while until do done case esac function coproc "
    "eval source . trap exec builtin command"
)
"""What these mean depends on the rest of the line, or on code that the shell itself runs."""
_DELETE_OR_START = _names(
    "rm grm rimraf rmfence robocopy forfiles sh ash bash dash ksh mksh zsh powershell pwsh cmd "
    "make gmake pnpm yarn bun"
)
_WRAPPERS = _names(
    "busybox doas env fakeroot ionice nice nohup npx setsid stdbuf sudo time unshare xargs"
)
_HAVE_RUN = _names("uv poetry pipenv pdm hatch rye pixi conda mamba micromamba pipx")
_PYTHONS = _names("python pypy py")
_MOVERS = _names("mv trash trash-put")
_FIND_ACTIONS = ("-delete", "-exec", "-ok")
_TRIGGERS = {
    "git": ("clean", "worktree"),
    "npm": ("run", "test", "start", "stop", "restart"),
    "find": _FIND_ACTIONS,
    "gfind": _FIND_ACTIONS,
    "rsync": ("--del",),
}
"""Programs that matter only when an argument starts in one of these ways."""
_MOST_FOLDERS = 8
_MOST_WRAPPERS = 8

_TELLING_WORDS = _DELETE_OR_START.union(
    _MOVERS,
    _PYTHONS,
    _names("clean worktree rsync npm run eval source ps bat call iex invoke-expression"),
    _names("import-module ipmo remove-item ri rd rmdir del erase move-item mi move"),
)
_TELLING_SIGNS = (*"$`%/\\{", ". ", ".\t", "delete")


def is_harmless(line: str, shell: Language, folder: str) -> bool:
    commands = commands_of(line) if shell is Language.SH else None
    return (commands is not None and are_harmless(commands, folder)) or not _may_matter(line)


def _may_matter(line: str) -> bool:
    """A cruder test, which needs no grammar and so serves every shell."""
    bare = line.translate(dict.fromkeys(b"'\"^")).lower()
    return any(sign in bare for sign in _TELLING_SIGNS) or any(
        _without_version(word) in _TELLING_WORDS for word in re.findall(r"[\w-]+", bare)
    )


def _without_version(name: str) -> str:
    return name.removesuffix("w").rstrip("0123456789.")


def are_harmless(commands: list[Command], folder: str | None) -> bool:
    """`folder` is where they start; None if the modules in it cannot be told from the disk."""
    folders = None if folder is None else [folder]
    for command in commands:
        words = [text_of(word) for word in dropwhile(is_assignment, command.words)]
        if words and not _is_harmless(words, folders):
            return False
        folders = folders and _folders_after(words, command.redirects, folders)
    return True


def _is_harmless(words: list[str | None], folders: list[str] | None, depth: int = 0) -> bool:
    program, *arguments = words or [None]
    if program is None or depth > _MOST_WRAPPERS:
        return False
    name = program.rpartition("/")[2].lower().removesuffix(".exe").removesuffix(".cmd")
    if _without_version(name) in _PYTHONS:
        return _runs_installed_module(arguments, folders)
    if name in SHELL_WORDS or name in _DELETE_OR_START or not _is_bare_name(program):
        return False
    if name in _WRAPPERS:
        started = list(dropwhile(lambda word: word and is_assignment(word), arguments))
        # `find | xargs mv` moves a traversal's results, which counts as deleting them.
        moves = name == "xargs" and not _MOVERS.isdisjoint(started)
        return not arguments or (not moves and _is_harmless(started, folders, depth + 1))
    if name == "timeout":
        is_duration = bool(arguments) and (arguments[0] or "")[:1].isdecimal()
        return is_duration and _is_harmless(arguments[1:], folders, depth + 1)
    if name in _HAVE_RUN:
        if arguments[:1] == ["run"]:
            return _is_harmless(arguments[1:], folders, depth + 1)
        return {None, "run"}.isdisjoint(arguments)
    if name == "git" and arguments and _is_bare_name(arguments[0] or ""):
        arguments = arguments[:1]  # The subcommand decides.
    triggers = _TRIGGERS.get(name)
    return not triggers or all(
        word is not None and not word.startswith(triggers) for word in arguments
    )


def _is_bare_name(word: str) -> bool:
    """Not a path, an option, a pattern or a script."""
    if word.endswith(".py") or word.startswith("-"):
        return False
    return word == "[" or word.translate(dict.fromkeys(b"._+-")).isalnum()


def _runs_installed_module(arguments: list[str | None], folders: list[str] | None) -> bool:
    match arguments:
        case ["--version" | "-V"]:
            return True
        case ["-m", str(module), *_] if folders and _is_bare_name(module):
            return not any(
                os.path.isfile(os.path.normpath(os.path.join(folder, file)))
                for folder in folders
                for file in module_files(module)
            )
    return False


def module_files(dotted: str) -> tuple[str, str]:
    """What `python -m` would run, relative to the current folder."""
    base = dotted.replace(".", "/")
    return f"{base}.py", f"{base}/__main__.py"


def _folders_after(
    words: list[str | None], redirects: list[tuple[str, str]], folders: list[str]
) -> list[str] | None:
    """Where the line may be after a command. None if that is unknown, or it may write a module."""
    files = (text_of(word) for operator, word in redirects if ">" in operator)
    if any(file is None or ".py" in file for file in files):
        return None
    match words:
        case ["cd", str(name)] if name[:1] not in "-" and len(folders) < _MOST_FOLDERS:
            entered = [os.path.join(folder, name) for folder in folders]
            return [*folders, *entered] if os.path.isdir(entered[-1]) else None
    may_upset = any(word in ("cd", "pushd", "popd") or "tee" in (word or "") for word in words)
    return None if may_upset else folders
