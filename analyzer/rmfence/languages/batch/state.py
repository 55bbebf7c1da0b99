"""What is known at one point of a script, on all the paths that reach it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache, reduce
from typing import NamedTuple

from rmfence.languages.batch.values import Text, Value, facts, inherited, union
from rmfence.languages.commands.links import OwnLink
from rmfence.model.fix import Edit
from rmfence.model.source import Label, Span
from rmfence.model.target import Target, Unknown

Variables = Mapping[str, Value]


class Stray(NamedTuple):
    """A change of folder that may not have happened."""

    label: Label
    edits: tuple[Edit, ...]
    shown_after: int | None = None
    """While `errorlevel` still shows the failure, the offset of the command."""


class Place(NamedTuple):
    folder: Value = ((),)
    """Empty for the folder where the script started."""
    failed: Stray | None = None
    other_drive: Stray | None = None


@dataclass(frozen=True)
class State:
    variables: Variables = field(default_factory=dict)
    """By upper-cased name, with arguments as `%1` and loop variables as `%%A`."""
    as_read: Variables = field(default_factory=dict)
    """The variables when this statement was read, which is what `%NAME%` gives."""
    delayed: bool = False
    place: Place = field(default_factory=Place)
    pushed: tuple[Place, ...] = ()
    chose_drive: bool = False
    scopes: tuple["State", ...] = ()
    """What each open `setlocal` will restore."""
    existing: frozenset[tuple[Target, Span | None]] = frozenset()
    """Paths known to exist, each with the test that showed it, or None if the script made it."""
    links: frozenset[OwnLink] = frozenset()

    def assign(self, name: str, value: Value) -> "State":
        return replace(self, variables={**self.variables, name: value})

    def learn(self, root: str, change: Callable[[Unknown], Text | None]) -> "State":
        """Rewrite each part that has this root. None means that the part cannot be there."""

        def rewritten(text: Text) -> Text | None:
            pieces = [
                change(part) if isinstance(part, Unknown) and facts(part).root == root else (part,)
                for part in text
            ]
            return None if None in pieces else tuple(p for each in pieces for p in each or ())

        def updated(value: Value) -> Value:
            if root not in _roots(value):
                return value
            return union(text for text in map(rewritten, value) if text is not None) or value

        def everywhere(variables: Variables) -> Variables:
            unset = {root: (inherited(root),)} if root.isupper() or root[1:].isdigit() else {}
            return {name: updated(value) for name, value in {**unset, **variables}.items()}

        return replace(
            self,
            variables=everywhere(self.variables),
            as_read=everywhere(self.as_read),
            place=self.place._replace(folder=updated(self.place.folder)),
        )


@lru_cache(maxsize=4096)
def _roots(value: Value) -> frozenset[str]:
    return frozenset(facts(part).root for text in value for part in text)


class Outcome(NamedTuple):
    """The state after a command that succeeds and after one that fails; None if it cannot."""

    passed: State | None
    failed: State | None = None

    @property
    def either(self) -> State | None:
        return join(self.passed, self.failed)


def join(*states: State | None) -> State | None:
    reached = [state for state in states if state is not None]
    return reduce(_join, reached) if reached else None


def _join(one: State, other: State) -> State:
    if one is other or one == other:
        return one
    known_to_other = {path for path, _ in other.existing}
    return State(
        _join_variables(one.variables, other.variables),
        _join_variables(one.as_read, other.as_read),
        one.delayed or other.delayed,
        _join_places(one.place, other.place),
        tuple(map(_join_places, one.pushed, other.pushed)),
        one.chose_drive and other.chose_drive,
        tuple(map(_join, one.scopes, other.scopes)),
        frozenset(each for each in one.existing if each[0] in known_to_other),
        one.links | other.links,
    )


def _join_variables(one: Variables, other: Variables) -> Variables:
    joined = dict(one)
    for name in one.keys() | other.keys():
        if one.get(name) != other.get(name):
            joined[name] = union(*(side.get(name) or (inherited(name),) for side in (one, other)))
    return joined


def _join_places(one: Place, other: Place) -> Place:
    failed = one.failed or other.failed
    if failed and other.failed and other.failed.shown_after is None:
        failed = other.failed if failed.shown_after is not None else failed
    return Place(union(one.folder, other.folder), failed, one.other_drive or other.other_drive)
