"""What the standard library and common frameworks do with paths. One module a subject."""

from rmfence.languages.python import paths
from rmfence.languages.python.library import (  # noqa: F401 - each registers its models
    collections,
    commands,
    deleters,
    inputs,
    inspection,
    pathnames,
    process,
    strings,
    traversals,
)
from rmfence.languages.python.library.call import COLLECTION_METHODS, FUNCTIONS, TEXT_METHODS, Call
from rmfence.languages.python.unknowns import result_of
from rmfence.languages.python.values import Bag, Record, Value, union

STAR_IMPORTS: dict[str, set[str]] = {"os": {"path", "environ", "sep"}}
"""The names that we model, by the module that `import *` takes them from."""
for _dotted in FUNCTIONS:
    _module, _, _name = _dotted.rpartition(".")
    STAR_IMPORTS.setdefault(_module, set()).add(_name)


def call_function(call: Call) -> Value | None:
    owner, _, name = call.name.rpartition(".")
    if call.name not in FUNCTIONS and owner in ("pathlib.Path", "builtins.str") and call.args:
        call.name, call.is_method = name, True
        return call_method(call)
    model = FUNCTIONS.get(call.name)
    return model(call) if model else None


def call_method(call: Call) -> Value | None:
    receiver, *rest = call.args
    containers = tuple(atom for atom in receiver if isinstance(atom, Bag | Record))
    others = tuple(atom for atom in receiver if not isinstance(atom, Bag | Record))
    results = []
    for table, atoms in ((COLLECTION_METHODS, containers), (TEXT_METHODS, others)):
        if atoms and (model := table.get(call.name)):
            call.args = [atoms, *rest]
            results.append(model(call))
    call.args = [receiver, *rest]
    modelled = [result for result in results if result is not None]
    return union(*modelled) if modelled else None


def unknown_method(call: Call) -> Value:
    return tuple(result_of(each, call.name) for each in paths.as_texts(call.args[0]))
