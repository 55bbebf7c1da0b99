"""Which names and functions of a module can lead to a deletion, going by names alone."""

import ast
import re
import sys
from collections.abc import Iterator
from functools import cached_property
from heapq import heappop, heappush

from rmfence.languages.python.deleter import REMOVER, SWEEPER, Deleter, Deleters
from rmfence.languages.python.feeding import feed_of, positions_of
from rmfence.languages.python.flows import RECEIVER, Feed
from rmfence.languages.python.modules import Function, Module, bound_names
from rmfence.languages.python.nodes import FunctionNode, first_name, last_name
from rmfence.languages.python.telltales import COMMAND_WORDS, STARTS_PROGRAMS
from rmfence.languages.python.units import Units

MOST_WRAPPERS_OF_FILE = 3
MOST_WRAPPERS_OF_TREE = 5
"""How many functions may hand a path down to a delete, and their caller still be read."""

NEAR = 2
_SIDE_EFFECTS = ("chdir", "symlink", "symlink_to", "CreateJunction", "mount", "mklink")
_LISTINGS = ("walk", "fwalk", "listdir", "scandir", "iterdir", "glob", "iglob", "rglob")
_STORED_DELETER = re.compile(r"self\.(\w+) *= *[\w.]*(?:remove|unlink|rmtree)\b(?!\()")

Given = Iterator[tuple[str, Deleter]]


class Reach:
    """A call is worth following only if the caller has a say in what the callee deletes.

    Any other function that deletes is an entry point of its own, and its callers are not read.
    """

    def __init__(self, module: Module, seeds: Deleters, whole_program: bool) -> None:
        self._whole_program = whole_program
        self._module = module
        self._units = module.keep(Units)
        self._seeds = seeds
        self._deleters = dict(seeds)
        self.entry_points: dict[Function, int] = {}
        """Each with the most wrappers that lie between it and a delete."""
        self._passing_on: dict[Function, Deleter] = {}
        self._deleted: dict[Function, set[str]] = {}
        self.last_lines: dict[Function, int] = {}
        """The last line of each function on which it can delete."""
        self.at_top_level = False
        self._spread()
        self.names = {word.rpartition(".")[2] for word in self._deleters}
        """The calls to follow."""
        self.runs_commands = not COMMAND_WORDS.isdisjoint(self.names)

    @cached_property
    def with_side_effects(self) -> set[str]:
        """The names that change the current folder or make links."""
        return self._units.callers_of(_SIDE_EFFECTS)

    @cached_property
    def _listing(self) -> set[str]:
        """The names that can list a folder."""
        return self._units.callers_of(_LISTINGS)

    def deleter(self, name: str) -> Deleter:
        return self._deleters.get(name, REMOVER)

    def deleted_by(self, function: Function) -> set[str]:
        """The function's variables that can reach a deleting call."""
        return self._deleted.get(function, set())

    def exports(self) -> dict[str, Deleters]:
        """Each global that may delete what it is given, with the words that reach the delete."""
        exports: dict[str, dict[str, Deleter]] = {}
        for function, deleter in self._passing_on.items():
            words = exports.setdefault(function.owner.name if function.owner else function.name, {})
            words[function.called_as] = deleter.imported().merged(words.get(function.called_as))
        defined = {function.called_as for function in self._module.functions}
        for name in self.names.intersection(self._module.bindings) - (defined - {*self._seeds}):
            statement = self._module.bindings[name][0].statement
            if not isinstance(statement, (FunctionNode, ast.ClassDef)):
                exports[name] = {name: self._deleters.get(name, REMOVER)}
        return dict(exports)

    def _spread(self) -> None:
        # Nearest first, so that few words have to be looked at again.
        pending = sorted((deleter.wrappers, word) for word, deleter in self._seeds.items())
        while pending:
            nearest = heappop(pending)
            if pending and pending[0] == nearest:
                continue
            word = nearest[1]
            for _, _, code in self._units.mentioning(word):
                if isinstance(code, Function):
                    given = self._given_by_function(code, word)
                else:
                    given = self._given_by_statement(code, word)
                for name, deleter in given:
                    known = self._deleters.get(name)
                    self._deleters[name] = deleter.merged(known)
                    if self._deleters[name] != known:
                        heappush(pending, (self._deleters[name].wrappers, name))

    def _given_by_statement(self, statement: ast.stmt, word: str) -> Given:
        """The other names that code outside the functions gives a deleter."""
        deleter, value = self._deleters[word], getattr(statement, "value", None)
        if isinstance(statement, (ast.Import, ast.ImportFrom)):
            name = word.rpartition(".")[2]
            yield from ((a.asname, deleter) for a in statement.names if a.asname and a.name == name)
            return
        is_docstring = isinstance(statement, ast.Expr) and isinstance(value, ast.Constant)
        if is_docstring or (deleter.wrappers and bound_names(statement) == ["__all__"]):
            return
        self.at_top_level = True
        if not isinstance(value, ast.Call) or last_name(value.func) in ("partial", "getattr"):
            alias = Deleter(wrappers=deleter.wrappers, sweeps=deleter.sweeps, loops=deleter.loops)
            yield from ((name, alias) for name in bound_names(statement))

    def _given_by_function(self, function: Function, word: str) -> Given:
        """The function's own name, if it hands a path down to the deleter."""
        deleter = self._deleters[word]
        uses = self._uses(function, word)
        if deleter.wrappers and not uses:
            return
        yield from ((name, SWEEPER) for name in _STORED_DELETER.findall(function.text))
        flows = function.flows
        is_plain = word not in COMMAND_WORDS and not flows.has_inner_function
        lines = [use.lineno if flows.is_called(use) else sys.maxsize for use in uses]
        last = max(lines) if lines and is_plain and word != "TemporaryDirectory" else sys.maxsize
        self.last_lines[function] = max(last, self.last_lines.get(function, 0))
        given = [each for use in uses for each in flows.arguments(use, deleter.arguments)]
        feed = feed_of(function, given)
        deleted = self._deleted.setdefault(function, set())
        deleted.update(name.partition(".")[0] for name in feed.variables)
        if self._has_a_say(function, word, feed) or not all(map(flows.is_called, uses)):
            self.entry_points[function] = max(deleter.wrappers, self.entry_points.get(function, 0))
        wrapper = self._as_wrapper(function, deleter, feed)
        if self._whole_program:
            wrapper = Deleter(wrapper.arguments, wrappers=1, sweeps=wrapper.sweeps)
        elif wrapper.wrappers > (
            MOST_WRAPPERS_OF_TREE if wrapper.sweeps else MOST_WRAPPERS_OF_FILE
        ):
            return
        if wrapper.arguments or self._whole_program:
            self._passing_on[function] = wrapper.merged(self._passing_on.get(function))
        if function in self._passing_on or wrapper.uses_global or wrapper.feels_side_effects:
            yield function.called_as, wrapper

    def _uses(self, function: Function, word: str) -> list[ast.Name | ast.Attribute]:
        """The names in the function's code that can mean the deleter."""
        deleter = self._deleters[word]
        if deleter.wrappers and word == function.name and function.text.count(word) == 1:
            return []
        found = function.flows.uses
        uses = found.get(word.rpartition(".")[2], [])
        if "." in word:
            return [use for use in uses if last_name(getattr(use, "value", use)) in word.split(".")]
        if word in COMMAND_WORDS:
            return uses + [use for name in STARTS_PROGRAMS for use in found.get(name, ())]
        return [use for use in uses if not deleter.wrappers or _can_mean(function, use, deleter)]

    def _has_a_say(self, function: Function, word: str, feed: Feed) -> bool:
        """Whether reading a function can show more than reading its callee by itself does."""
        callee = self._deleters[word]
        if not callee.wrappers or self._whole_program or callee.uses_global:
            return True
        is_ours = word not in self._seeds
        if (is_ours or callee.sweeps) and function.called_as in self.with_side_effects:
            return True
        if callee.wrappers > NEAR and not is_ours:
            return feed.has_element or (feed.is_given and names_source(function, feed))
        if callee.sweeps or callee.loops:
            return feed.is_given or (
                is_ours and RECEIVER in callee.arguments and callee.wrappers == 1
            )
        return feed.has_element or (feed.is_given and self._module.takes_input_or_checks_paths)

    def _as_wrapper(self, function: Function, callee: Deleter, feed: Feed) -> Deleter:
        sweeps = callee.sweeps or bool(feed.callees and not self._listing.isdisjoint(feed.callees))
        bindings = (each for name in feed.variables for each in self._module.bindings.get(name, ()))
        is_method = function.owner is not None
        return Deleter(
            positions_of(function, feed.variables),
            callee.wrappers + 1,
            is_bare=function.called_as != function.name or not is_method,
            is_in_module=is_method,
            is_method=is_method,
            sweeps=sweeps,
            loops=callee.loops or feed.has_element,
            uses_global=callee.uses_global
            or (sweeps and any(isinstance(b.statement, _ASSIGNMENTS) for b in bindings)),
            feels_side_effects=sweeps and len(self.with_side_effects) > len(_SIDE_EFFECTS),
        )


_ASSIGNMENTS = (ast.Assign, ast.AnnAssign)
_SOURCES = frozenset(
    {
        *_LISTINGS,
        "argv",
        "args",
        "environ",
        "getenv",
        "request",
        "input",
        "getcwd",
        "cwd",
        "home",
        "expanduser",
        "gettempdir",
    }
)


def names_source(function: Function, feed: Feed) -> bool:
    return bool(function.decorators) or not _SOURCES.isdisjoint(function.flows.uses)


def _can_mean(function: Function, use: ast.Name | ast.Attribute, deleter: Deleter) -> bool:
    if isinstance(use, ast.Name):
        return deleter.is_bare
    first = first_name(use)
    if not first or function.flows.is_local(first):
        return deleter.is_method
    bindings = function.module.bindings.get(first, ())
    is_standard = first in sys.stdlib_module_names and all(
        isinstance(binding.statement, ast.Import) for binding in bindings
    )
    return deleter.is_in_module and not is_standard
