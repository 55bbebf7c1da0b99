"""What is known at one point of a script. States are never changed in place."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from rmfence.languages.commands.links import OwnLink
from rmfence.languages.sh.values import (
    EMPTY,
    Path,
    Value,
    blank,
    can_be_empty,
    filled,
    identity,
    non_empty,
    union,
    unknown,
)
from rmfence.model.deletion import Guard
from rmfence.model.places import origin_of_variable
from rmfence.model.source import Label, Span
from rmfence.model.target import Origin, Target, Unknown

ALWAYS_SET = frozenset(
    """
    HOME PWD OLDPWD USER LOGNAME UID EUID PPID BASHPID RANDOM HOSTNAME SHELL PATH SECONDS
    GITHUB_WORKSPACE RUNNER_TEMP CI_PROJECT_DIR
    """.split()  # noqa: SIM905 - a table reads better as text
)


class Arguments(NamedTuple):
    """The positional parameters: those that are known, then any number from `more`."""

    known: tuple[Value, ...] = ()
    more: Origin | None = Origin.ARGUMENT
    shifted: int = 0
    """How many of the unknown ones are gone."""

    def shift(self, count: int) -> "Arguments":
        beyond = max(0, count - len(self.known))
        return Arguments(self.known[count:], self.more, self.shifted + beyond)


class State(NamedTuple):
    variables: Mapping[str, Value]
    """A name that is missing still has the value that the script inherited."""
    inherited: dict[str, Value]
    """The inherited values that the script has read. All states of a run share it."""
    arguments: Arguments = Arguments()
    folder: Value = EMPTY
    """The folder that the script means to be in. The empty path is where it started."""
    astray: Label | None = None
    """A change of folder that may have failed."""
    folders: tuple[Value, ...] = ()
    """The stack of `pushd`."""
    options: frozenset[str] = frozenset()
    """The letters of `set` that hold on every path here."""
    traps: frozenset[tuple[str, int]] = frozenset()
    """Each signal that may be trapped, with its handler's number."""
    marks: tuple[tuple[Path, Guard], ...] = ()
    """Guards that hold for a path on every way here."""
    output: Value = EMPTY
    """What the substitution that is running has printed."""
    sourced: bool = False
    """Whether code that was not read may have set variables or defined functions."""
    links: frozenset[OwnLink] = frozenset()
    """The script's own links and mounts that may still be there."""
    renamed: frozenset[tuple[Target, Target]] = frozenset()
    """The new and the old name of each `.git` that was moved."""
    inherits: bool = True
    """False where the environment is known in full."""

    def assign(self, name: str, value: Value) -> "State":
        return self._replace(variables={**self.variables, name: value})

    def mark(self, paths: Iterable[Path], guard: Guard) -> "State":
        return self._replace(marks=(*self.marks, *((identity(path), guard) for path in paths)))

    def proving(self, value: Value, span: Span | None) -> "State":
        """The state where a value is not empty, and so neither is any copy of it."""
        proved = {
            part[:3]
            for path in value
            if len(path) == 1 or can_be_empty(path)
            for part in path
            if isinstance(part, Unknown)
        }
        whole = [identity(path) for path in value]

        def refine(held: Value) -> Value:
            if proved.isdisjoint(_unknowns(held)):
                return held
            if len(held) == len(value) and list(map(identity, held)) == whole:
                held = non_empty(held, span) or held
            return tuple(
                tuple(
                    filled(part, span) if isinstance(part, Unknown) and part[:3] in proved else part
                    for part in path
                )
                for path in held
            )

        if not proved:
            return self
        return self._replace(
            variables={name: refine(held) for name, held in self.variables.items()},
            arguments=self.arguments._replace(known=tuple(map(refine, self.arguments.known))),
        )


@lru_cache(maxsize=4096)
def _unknowns(value: Value) -> frozenset[tuple[Origin, str, Span | None]]:
    return frozenset(part[:3] for path in value for part in path if isinstance(part, Unknown))


class Outcome(NamedTuple):
    """The states after a command succeeds and fails. None where that cannot happen."""

    ok: State | None
    failed: State | None = None


def either(state: State | None) -> Outcome:
    return Outcome(state, state)


def join(*states: State | None) -> State | None:
    joined = None
    for state in states:
        if state is not None and state is not joined:
            joined = state if joined is None else _join(joined, state)
    return joined


def join_outcomes(outcomes: Iterable[Outcome]) -> Outcome:
    listed = list(outcomes)
    return Outcome(join(*(each.ok for each in listed)), join(*(each.failed for each in listed)))


def _join(one: State, other: State) -> State:
    owned = {(path, guard.protection) for path, guard in other.marks}
    return State(
        _join_variables(one, other),
        one.inherited,
        _join_arguments(one.arguments, other.arguments),
        union(one.folder, other.folder),
        one.astray or other.astray,
        min(one.folders, other.folders, key=len),
        one.options & other.options,
        one.traps | other.traps,
        tuple(mark for mark in one.marks if (mark[0], mark[1].protection) in owned),
        union(one.output, other.output),
        one.sourced or other.sourced,
        one.links | other.links,
        one.renamed | other.renamed,
        one.inherits,
    )


def _join_variables(one: State, other: State) -> Mapping[str, Value]:
    if one.variables is other.variables:
        return one.variables
    joined = {**one.variables, **other.variables}
    ours, theirs = one.variables.get, other.variables.get
    for name in [name for name in joined if ours(name) is not theirs(name)]:
        value, left, right = joined[name], ours(name), theirs(name)
        if left is None or right is None:
            joined[name] = union(value, one.inherited.get(name) or _never_assigned(name))
        elif left != right:
            joined[name] = union(left, right)
    return joined


def _never_assigned(name: str) -> Value:
    """The value of a variable on a path that did not assign it."""
    origin = origin_of_variable(name)
    if origin is Origin.ENVIRONMENT:
        # A script that assigns a name and never reads it first does not expect to inherit it.
        return blank(f"${name}", None, unset=True)
    return unknown(origin, f"${name}", None, can_be_empty=name not in ALWAYS_SET)


def _join_arguments(one: Arguments, other: Arguments) -> Arguments:
    if one == other:
        return one
    known = tuple(union(*pair) for pair in zip_longest(one.known, other.known, fillvalue=()))
    return Arguments(known, one.more or other.more, max(one.shifted, other.shifted))
