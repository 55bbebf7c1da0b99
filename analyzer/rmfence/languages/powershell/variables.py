"""Reading and assigning variables: automatic, inherited, unset and the script's own."""

from rmfence.languages.powershell.machine import Machine
from rmfence.languages.powershell.syntax import Node
from rmfence.languages.powershell.values import (
    FALSE,
    NULL,
    TRUE,
    Blank,
    Fact,
    Is,
    Test,
    Text,
    Value,
    text,
)
from rmfence.model.places import origin_of_variable
from rmfence.model.target import Origin, Unknown

_FOLDERS = {
    "home": Unknown(Origin.HOME, "$HOME"),
    "pshome": Unknown(Origin.SYSTEM_FOLDER, "$PSHOME"),
    "psscriptroot": Unknown(Origin.SCRIPT_FOLDER, "$PSScriptRoot"),
}
SCRIPT_FOLDER = _FOLDERS["psscriptroot"]
_CONSTANTS = {"null": NULL, "true": TRUE, "false": FALSE}
_READ_ONLY = {"home", "pshome", "pid", "host", *_CONSTANTS}
_ALWAYS_SET = frozenset(
    """
    _ this input matches error pid host profile myinvocation pscmdlet psboundparameters
    lastexitcode psversiontable iswindows islinux ismacos executioncontext psculture
    env:username env:computername env:public env:allusersprofile env:homepath env:path
    env:processor_architecture env:userdomain env:commonprogramfiles env:programw6432
    env:github_workspace env:runner_temp env:ci_project_dir whatifpreference
    """.split()  # noqa: SIM905 - a table reads better as text
)
_SCOPES = ("script:", "global:", "local:", "private:", "using:")


def plain_name(name: str) -> str:
    name = name.partition(":")[2] if name.startswith(_SCOPES) else name
    return "_" if name == "psitem" else name


def current_folder(machine: Machine) -> Value:
    folder = machine.state.location.folder or (Unknown(Origin.CURRENT_FOLDER, "$PWD"),)
    return (Text(folder, is_full=True),)


def read(machine: Machine, node: Node) -> Value:
    name = plain_name(node.text)
    value = machine.state.variables.get(name)
    if value is None:
        return _CONSTANTS.get(name) or _not_assigned(machine, node, name)
    if NULL[0] not in value:
        return value
    (blank,) = text(Unknown(Origin.COMPUTED, f"${name}", None, True, Blank.EMPTY, is_empty=True))
    return tuple(blank if atom == NULL[0] else atom for atom in value)


def _not_assigned(machine: Machine, node: Node, name: str) -> Value:
    if name in _FOLDERS:
        return (Text((_FOLDERS[name],), is_full=True),)
    if name == "pscommandpath":
        return text(SCRIPT_FOLDER, "/script.ps1")
    if name == "pwd":
        return current_folder(machine)
    if name == "?":
        return (succeeded(machine),)
    if name in _ALWAYS_SET and not (name.startswith("env:") and machine.invocation.variables):
        return text(Unknown(Origin.COMPUTED, machine.spelling(node)))
    if name.startswith("env:"):
        return environment(machine, node, name[4:])
    is_elsewhere = machine.loads_others or name in machine.assigned or name != node.text
    is_unset = not (is_elsewhere or machine.state.is_strict)
    value = machine.unknown(node, blank=is_unset)
    machine.state.variables[name] = value
    return value


def environment(machine: Machine, node: Node, name: str) -> Value:
    key = f"env:{name.lower()}"
    if key in machine.state.variables:
        return machine.state.variables[key]
    for known, target in machine.invocation.variables.items():
        if known.lower() == name.lower():
            return text(*target.parts)
    if machine.invocation.has_no_other_variables:
        return NULL
    origin = origin_of_variable(name.upper())
    spelled = f"$env:{name.upper()}"
    if origin is not Origin.ENVIRONMENT or key in _ALWAYS_SET:
        return text(Unknown(origin, spelled))
    written = machine.spelling(node)
    spelled = written if written.lower() == spelled.lower() else spelled
    value = text(Unknown(origin, spelled, machine.span(node), can_be_empty=True))
    machine.state.variables[key] = value
    return value


def succeeded(machine: Machine) -> Test:
    """`$?`, which tells of a change of folder only straight after it."""
    location, statement = machine.state.location, machine.frames[-1].statement
    if location.astray is None or location.change is None or statement is None:
        return Test()
    if machine.source.text[location.change.end : statement.start].strip("; \t\r\n"):
        return Test()
    return Test(yes=frozenset({Fact((), Is.REACHED, location.astray.span)}))


def assign(machine: Machine, written: str, value: Value) -> None:
    name = plain_name(written)
    if name in _READ_ONLY:
        # The assignment fails, and the script goes on with the old value unless errors stop it.
        if name != "null" and machine.error_preference == "stop":
            machine.state.variables[name] = value
        return
    machine.state.variables[name] = value or NULL
    if written.startswith(("script:", "global:", "env:")):
        for frame in machine.frames:
            frame.shared.add(name)
