"""The state of a script at one point, and what every part of the interpreter shares."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from rmfence.languages.commands.links import OwnLink
from rmfence.languages.context import Context, Invocation
from rmfence.languages.powershell.syntax import Node
from rmfence.languages.powershell.values import (
    NO_FACTS,
    NULL,
    Fact,
    Facts,
    Parts,
    Value,
    common,
    constant,
    either,
    known_set,
    text,
)
from rmfence.model.deletion import Deletion, Gap
from rmfence.model.source import Label, Source, Span
from rmfence.model.target import Origin, Unknown

_NEEDS_CORE = re.compile(
    r"(?im)^\s*#requires\s.*(-version\s+['\"]?([6-9]|\d\d)|-psedition\s+['\"]?core)|\A#!.*\bpwsh"
)


@dataclass(frozen=True)
class Location:
    folder: Parts | None = None
    """None until the script moves."""
    change: Node | None = None
    astray: Label | None = None


@dataclass
class State:
    variables: dict[str, Value] = field(default_factory=dict)
    facts: Facts = NO_FACTS
    links: frozenset[OwnLink] = frozenset()
    location: Location = Location()
    pushed: tuple[Location, ...] = ()
    is_strict: bool = False
    is_live: bool = True

    def given(self, facts: Facts | None = NO_FACTS) -> "State":
        """A copy in which the facts hold; None makes it unreachable."""
        return replace(
            self,
            variables=dict(self.variables),
            facts=self.facts | (facts or NO_FACTS),
            is_live=self.is_live and facts is not None,
        )


def merged(states: Iterable[State]) -> State:
    live = [state for state in states if state.is_live]
    if len(live) <= 1:
        return live[0] if live else State(is_live=False)
    variables = dict(live[0].variables)
    for state in live[1:]:
        for name, value in state.variables.items():
            known = variables.setdefault(name, value)
            if known is not value:
                # After `if (-not $x) { $x = 'default' }`, neither alternative is empty.
                variables[name] = either(
                    *(known_set(atom, live[0].facts) for atom in known),
                    *(known_set(atom, state.facts) for atom in value),
                )
    lead = max(live, key=lambda s: (s.location.astray is not None, s.location.folder is not None))
    return replace(
        lead,
        variables=variables,
        facts=common(state.facts for state in live) or NO_FACTS,
        links=frozenset().union(*(state.links for state in live)),
        is_strict=all(state.is_strict for state in live),
    )


@dataclass
class Frame:
    """One running script, function or script block."""

    script: Node
    call: Node | None = None
    passed: frozenset[Parts] = frozenset()
    statement: Node | None = None
    returns: list[State] = field(default_factory=list)
    output: Value = ()
    shared: set[str] = field(default_factory=set)
    """The names that it has assigned in the script's scope."""


class Machine(ABC):
    def __init__(self, source: Source, context: Context, invocation: Invocation) -> None:
        self.source = source
        self.context = context
        self.invocation = invocation
        self.is_core = _NEEDS_CORE.search(source.text) is not None
        """Whether it needs PowerShell 6 or later."""
        self.state = State()
        self.frames: list[Frame] = []
        self.functions: dict[str, Node] = {}
        self.assigned: set[str] = set()
        """Every variable that the file assigns anywhere."""
        self.loads_others = False
        """Whether code that we cannot see may define variables."""
        self.deletions: list[Deletion] = []
        self.gaps: list[Gap] = []

    @abstractmethod
    def evaluate(self, node: Node) -> Value:
        """Run a statement or expression, and give what it puts out."""

    @abstractmethod
    def run_inline(self, script: Node, current: Value) -> Value:
        """Run a script block in the caller's scope, with `$_` set."""

    def span(self, node: Node) -> Span:
        return self.source.span(node.start, node.end)

    def spelling(self, node: Node) -> str:
        return self.source.text[node.start : node.end]

    def unknown(self, node: Node, origin: Origin = Origin.COMPUTED, blank: bool = False) -> Value:
        name = " ".join(self.source.text[node.start : min(node.end, node.start + 99)].split())
        name = name if len(name) <= 40 else f"{name[:37]}..."
        return text(Unknown(origin, name, self.span(node), blank))

    def learn(self, facts: Iterable[Fact]) -> None:
        self.state.facts |= frozenset(facts)

    @property
    def error_preference(self) -> str:
        return (constant(self.state.variables.get("erroractionpreference", NULL)) or "").lower()

    @property
    def is_recursing(self) -> bool:
        scripts = [frame.script for frame in self.frames]
        return len(set(scripts)) < len(scripts)
