"""Windows programs, and the commands that are built into cmd."""

from collections.abc import Callable

from rmfence.languages.commands.call import Call, Effect
from rmfence.languages.commands.windows import builtins, forfiles, robocopy

PROGRAMS: dict[str, Callable[[Call], Effect]] = {
    "cmd": builtins.link_effect_of_cmd,
    "forfiles": forfiles.effect,
    "robocopy": robocopy.effect,
}


def effect(call: Call) -> Effect:
    """What a Windows program does, in whichever case its name is written."""
    program = PROGRAMS.get(call.program.lower().removesuffix(".exe"))
    return program(call) if program else Effect()
