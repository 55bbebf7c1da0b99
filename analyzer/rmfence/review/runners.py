"""Programs that start a project's own code: `uv run`, `make`, `npm run`."""

from rmfence.languages.commands import Call, unwrap
from rmfence.languages.commands.call import Argument
from rmfence.languages.commands.wrappers import Syntax, started_command
from rmfence.model.record import Record

_RUN_OPTIONS = Syntax(
    "pnwe",
    "python with with-requirements with-editable project directory extra group package env-file "
    "name prefix environment index",
)
_HAVE_RUN = frozenset(
    {
        "uv",
        "poetry",
        "pipenv",
        "pdm",
        "hatch",
        "rye",
        "pixi",
        "conda",
        "mamba",
        "micromamba",
        "pipx",
    }
)
_PACKAGE_MANAGERS = frozenset({"npm", "pnpm", "yarn", "bun"})
_MAKE_OPTIONS = {"-C": "folder", "--directory": "folder", "-f": "file", "--file": "file"}
_INERT_MAKE_OPTIONS = frozenset({"-n", "--dry-run", "--just-print", "-q", "--version", "--help"})


class Make(Record):
    folder: str
    file: str | None
    goals: list[str]
    overrides: dict[str, str]


def through_environment_tool(call: Call) -> Call:
    """`uv run --with x script.py` starts `python script.py`."""
    while call.program in _HAVE_RUN and "run" in (
        words := [each.text for each in call.arguments[:4]]
    ):
        started = started_command(call.arguments[words.index("run") :], _RUN_OPTIONS)
        options = [each.text for each in call.arguments[: len(call.arguments) - len(started)]]
        python = [Argument(("python",))]
        if "-m" in options or "--module" in options:
            started = (*python, Argument(("-m",)), *started)
        elif started and (started[0].text or "").endswith(".py"):
            started = (*python, *started)
        call = unwrap(call._replace(arguments=started))
    return call


def make_of(call: Call) -> Make | None:
    words = [each.text or "" for each in call.arguments[1:]]
    if call.program not in ("make", "gmake") or not _INERT_MAKE_OPTIONS.isdisjoint(words):
        return None
    options: dict[str, str] = {}
    goals: list[str] = []
    overrides: dict[str, str] = {}
    remaining = iter(words)
    for word in remaining:
        name, equals, value = word.partition("=")
        if name in _MAKE_OPTIONS:
            options[_MAKE_OPTIONS[name]] = value or next(remaining, "")
        elif word[:2] in _MAKE_OPTIONS:
            options[_MAKE_OPTIONS[word[:2]]] = word[2:]
        elif equals and not word.startswith("-"):
            overrides[name.rstrip(":")] = value
        elif word and not word.startswith("-") and not word.isdecimal():
            goals.append(word)
    return Make(options.get("folder", "."), options.get("file"), goals, overrides)


def package_script_of(call: Call) -> tuple[str, str] | None:
    """The folder and the name of the package.json script that a command runs."""
    manager = call.program.removesuffix(".cmd")
    if manager not in _PACKAGE_MANAGERS:
        return None
    folder, operands = ".", []
    remaining = iter(each.text or "" for each in call.arguments[1:])
    for word in remaining:
        name, _, value = word.partition("=")
        if name in ("--prefix", "--cwd", "--dir", "-C"):
            folder = value or next(remaining, ".")
        elif not word.startswith("-"):
            operands.append(word)
    if operands[:1] in (["run"], ["run-script"]):
        operands = operands[1:]
    elif manager == "npm" and operands[:1] not in (["test"], ["start"], ["stop"], ["restart"]):
        return None
    return (folder, operands[0]) if operands else None
