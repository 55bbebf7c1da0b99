"""The tree of one statement: a line, with any blocks that it opens."""

from dataclasses import dataclass

from rmfence.languages.batch.lexer import Tokens


@dataclass(frozen=True)
class Command:
    tokens: Tokens
    """Without redirections, and never empty."""
    end: int
    """Where its last word or redirection ends."""


@dataclass(frozen=True)
class Block:
    body: tuple["Node", ...] = ()


@dataclass(frozen=True)
class Chain:
    """Commands joined by `&&`, by `||` or by `|`."""

    operator: str
    links: tuple["Node", ...]


@dataclass(frozen=True)
class Test:
    operator: str
    """`defined`, `exist`, `errorlevel`, `==`, `neq` and so on, in lower case."""
    left: Tokens
    right: Tokens = ()
    ignores_case: bool = False


@dataclass(frozen=True)
class If:
    test: Test
    when_true: "Node"
    when_false: "Node"


@dataclass(frozen=True)
class For:
    switches: str
    option: Tokens
    """The root of `/r`, or the options of `/f`."""
    letters: str
    items: Tokens
    body: "Node"
    start: int
    end: int
    """Where the header ends."""


Node = Command | Block | Chain | If | For
