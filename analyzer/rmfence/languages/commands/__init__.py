"""What external commands do with an argument list, whichever language starts them."""

from collections.abc import Callable

from rmfence.languages.commands import files, find, git, rm, rsync, windows, xargs
from rmfence.languages.commands.call import Argument, Call, Effect, Listing, Removal
from rmfence.languages.commands.wrappers import unwrap

__all__ = ["TELLTALES", "Argument", "Call", "Effect", "Listing", "Removal", "effect_of", "unwrap"]

TELLTALES = ("rm", "grm", "-delete", "rimraf", "rsync", "worktree", "clean", "robocopy", "forfiles")
"""No command line deletes without one of these words. Prefilters rely on it."""

_COMMANDS: dict[str, Callable[[Call], Effect]] = {
    "rm": rm.effect,
    "grm": rm.effect,
    "git": git.effect,
    "rsync": rsync.effect,
    "rimraf": files.rimraf,
    "rmfence": files.rmfence,
    "ln": files.link,
    "mount": files.mount,
    **dict.fromkeys(("umount", "fusermount", "unlink", "rmdir"), files.unlink),
    **dict.fromkeys(("mv", "trash", "trash-put"), files.move),
    **dict.fromkeys(("sort", "uniq", "tac", "tee"), files.reorder),
    **dict.fromkeys(("grep", "egrep", "head", "tail"), files.select),
    "find": lambda call: find.effect(call, effect_of),
    "gfind": lambda call: find.effect(call, effect_of),
    "xargs": lambda call: xargs.effect(call, effect_of),
}


def effect_of(call: Call) -> Effect:
    """What the call deletes and lists, seen through wrappers such as `sudo`."""
    call = unwrap(call)
    command = _COMMANDS.get(call.program)
    return command(call) if command else windows.effect(call)


def is_modelled(program: str) -> bool:
    """Whether `effect_of` can have anything to say of the program."""
    return program in _COMMANDS or program.lower().removesuffix(".exe") in windows.PROGRAMS
