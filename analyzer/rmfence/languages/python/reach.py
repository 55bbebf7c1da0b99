"""Which names and functions of a module can lead to a deletion, going by names alone."""

import ast
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property

from rmfence.languages.python.flows import ANY_ARGUMENT
from rmfence.languages.python.modules import Function, FunctionNode, Module, bound_names
from rmfence.languages.python.telltales import COMMAND_WORDS, STARTS_PROGRAMS
from rmfence.languages.python.values import last_name

_SIDE_EFFECTS = ("chdir", "symlink", "symlink_to", "CreateJunction", "mount", "mklink")
_SWEEPS = frozenset(
    {
        "rm",
        "walk",
        "iglob",
        "rmtree",
        "remove_tree",
        "listdir",
        "scandir",
        "iterdir",
        "glob",
        "rglob",
    }
)
_STORED_DELETER = re.compile(r"self\.(\w+) *= *[\w.]*(?:remove|unlink|rmtree)\b(?!\()")

Unit = tuple[ast.stmt, Function | None]


class Reach:
    """A call is worth following only if the caller has a say in what the callee deletes.

    Any other function that deletes is an entry point of its own, and its callers are not read.
    """

    def __init__(self, module: Module, seeds: Iterable[str], whole_program: bool) -> None:
        self._whole_program = whole_program
        self._module = module
        self._seeds = set(seeds)
        self._units = _units(module)
        self._starts = [module.offsets(unit)[0] for unit, _ in self._units]
        self.names = {seed.rpartition(".")[2] for seed in self._seeds}
        """The calls to follow."""
        self._reached: set[int] = set()
        self._passing_on: set[Function] = set()
        self._deleted_arguments: dict[str, set[int | str]] = {
            name: {ANY_ARGUMENT, -1} for name in self.names
        }
        """For each of `names`, the positions and keywords that matter."""
        self._widened: set[str] = set()
        self._spread()

    @property
    def functions(self) -> list[Function]:
        units = (self._units[index] for index in sorted(self._reached))
        return [function for _, function in units if function]

    @property
    def at_top_level(self) -> bool:
        return any(
            function is None and not isinstance(unit, ast.Import | ast.ImportFrom)
            for unit, function in map(self._units.__getitem__, self._reached)
        )

    @cached_property
    def with_side_effects(self) -> set[str]:
        """The names that change the current folder or make links."""
        return self._callers_of(_SIDE_EFFECTS)

    @cached_property
    def sweeping(self) -> set[str]:
        """The names that can remove a tree or list a folder, not only remove one file."""
        return self._callers_of(_SWEEPS)

    def _callers_of(self, words: Iterable[str]) -> set[str]:
        names, pending = set(words), list(words)
        while pending:
            functions = (self._units[index][1] for index in self._mentions(pending.pop()))
            found = {_called_as(function) for function in functions if function} - names
            names |= found
            pending += found
        return names

    def deleted_by(self, function: Function) -> set[str]:
        """The function's variables that can reach a deleting call."""
        callees = self.names
        if not COMMAND_WORDS.intersection(self._seeds).isdisjoint(function.words):
            callees = callees | STARTS_PROGRAMS
        return function.flows.into_calls_of(callees, self._deleted_arguments)

    def exports(self) -> dict[str, frozenset[str]]:
        """Each global that may delete what it is given, with the words that reach the delete."""
        exports: dict[str, frozenset[str]] = {}
        for function in self._passing_on:
            name = function.owner.name if function.owner else function.name
            exports[name] = exports.get(name, frozenset()) | {_called_as(function)}
        defined = {_called_as(function) for function in self._module.functions}
        for name in self.names.intersection(self._module.bindings) - (defined - self._seeds):
            statement = self._module.bindings[name][0].statement
            if not isinstance(statement, FunctionNode | ast.ClassDef):
                exports[name] = frozenset({name})
        return exports

    def _spread(self) -> None:
        # Each word comes with whether all its callers matter, whatever they pass.
        pending = {(seed, False) for seed in self._seeds}
        searched = set(pending)
        while pending:
            word, in_any_case = min(pending)
            pending.remove((word, in_any_case))
            for index in sorted(set(self._mentions(word))):
                self._reached.add(index)
                given = set(self._names_given_by(*self._units[index], in_any_case)) - searched
                self.names.update(name for name, _ in given)
                pending |= given
                searched |= given
            pending |= {(name, False) for name in self._widened}
            self._widened.clear()

    def _names_given_by(
        self, unit: ast.stmt, function: Function | None, in_any_case: bool
    ) -> Iterator[tuple[str, bool]]:
        if isinstance(unit, ast.Import | ast.ImportFrom):
            yield from ((a.asname, False) for a in unit.names if a.asname and a.name in self.names)
        elif function is None:
            is_result = isinstance(value := getattr(unit, "value", None), ast.Call) and (
                last_name(value.func) not in ("partial", "getattr")
            )
            yield from ((name, False) for name in bound_names(unit) if not is_result)
        else:
            yield from ((name, False) for name in _STORED_DELETER.findall(function.text))
            sources = self.deleted_by(function)
            if self._whole_program or not sources.isdisjoint(function.flows.parameters):
                self._passing_on.add(function)
                known = self._deleted_arguments.setdefault(_called_as(function), set())
                before = len(known)
                known |= _positions(function, sources)
                if len(known) > before:
                    self._widened.add(_called_as(function))
                yield _called_as(function), False
            if (
                in_any_case
                or self._whole_program
                or self._depends_on_surroundings(function, sources)
            ):
                self._deleted_arguments.setdefault(_called_as(function), set())
                yield _called_as(function), True

    def _depends_on_surroundings(self, function: Function, sources: set[str]) -> bool:
        """Whether a caller's checks of a global, its `chdir` or its links bear on the delete."""
        if _SWEEPS.isdisjoint(function.words):
            return False
        bindings = (self._module.bindings.get(name, ()) for name in sources)
        return len(self.with_side_effects) > len(_SIDE_EFFECTS) or any(
            isinstance(binding.statement, ast.Assign | ast.AnnAssign)
            for each in bindings
            for binding in each
        )

    def _mentions(self, word: str) -> Iterator[int]:
        text = self._module.source.text
        start = text.find(word)
        while start >= 0:
            end = start + len(word)
            is_whole = not _is_word(text[start - 1 : start]) and not _is_word(text[end : end + 1])
            index = bisect_right(self._starts, start) - 1
            if is_whole and index >= 0 and start < self._module.offsets(self._units[index][0])[1]:
                yield index
            start = text.find(word, end)


def _positions(function: Function, names: set[str]) -> set[int | str]:
    """How a caller passes these parameters: by keyword, by position, or as the receiver (-1)."""
    first = -1 if function.owner and "staticmethod" not in function.decorator_names else 0
    found: set[int | str] = set()
    for position, parameter in enumerate(function.parameters, first):
        if parameter.arg in names:
            found |= {position, parameter.arg}
    signature = function.node.args
    if any(rest and rest.arg in names for rest in (signature.vararg, signature.kwarg)):
        found.add(ANY_ARGUMENT)
    return found


def _called_as(function: Function) -> str:
    is_implicit = function.name.startswith("__") and function.name.endswith("__")
    return function.owner.name if function.owner and is_implicit else function.name


def _is_word(character: str) -> bool:
    return character.isalnum() or character == "_"


def _units(module: Module) -> list[Unit]:
    """Functions, methods and the other statements outside them, in order."""
    units: list[Unit] = []
    for binding in module.statements:
        statement = binding.statement
        if isinstance(statement, ast.ClassDef):
            own = (each.statement for each in module.class_(statement).statements)
            units += [(each, None) for each in own if not isinstance(each, FunctionNode | ast.If)]
        elif isinstance(statement, ast.If):
            units.append((ast.copy_location(ast.Expr(statement.test), statement.test), None))
        elif not isinstance(statement, FunctionNode):
            units.append((statement, None))
    units += [(f.node, f) for f in module.functions if isinstance(f.node, FunctionNode)]
    return sorted(units, key=lambda unit: (unit[0].lineno, unit[0].col_offset))
