"""The command tree. Every `start` and `end` is a character offset into the source file.

The recursive records are dataclasses: as named tuples, they keep mypy from finishing.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

FIRST_SPLICE = "\U000f0000"
"""In a string that is run as code, each character from here up stands for an expanded value."""


class Code(NamedTuple):
    """Text to parse, and where each of its characters stands in the file."""

    text: str
    offsets: Sequence[int]
    verbatim: bool = True
    """Whether the file holds it unescaped, so that it can be edited in place."""

    def cut(self, start: int, end: int) -> Code:
        return Code(self.text[start:end], self.offsets[start:end], self.verbatim)

    def keeping(self, indexes: list[int]) -> Code:
        text = "".join(self.text[index] for index in indexes)
        return Code(text, [self.offsets[index] for index in indexes], self.verbatim)

    def extent(self, start: int, end: int) -> tuple[int, int]:
        return self.offsets[start], self.offsets[max(start, end - 1)] + 1


class Text(NamedTuple):
    code: Code
    quoted: bool


@dataclass(eq=False, repr=False)
class Parameter:
    """`$name`, or `${name OPERATOR operand}`."""

    name: str
    quoted: bool
    start: int
    end: int
    operator: str = ""
    operand: tuple[Piece, ...] = ()
    editable: bool = False


@dataclass(eq=False, repr=False)
class Substitution:
    body: Node
    quoted: bool
    start: int
    end: int


class Opaque(NamedTuple):
    """An expansion that is never empty and names no folder: arithmetic, or a length."""

    quoted: bool
    start: int
    end: int


Piece = Text | Parameter | Substitution | Opaque


@dataclass(eq=False, repr=False)
class Word:
    pieces: tuple[Piece, ...]
    elements: tuple[Word, ...] | None = None
    """For `name=(a b)`, the words in parentheses."""
    is_input: bool = False
    """It is a here-document or a here-string."""
    is_input_file: bool = False
    output: str = ""
    """The operator, if standard output goes to this file."""

    @property
    def text(self) -> str | None:
        texts = [piece.code.text for piece in self.pieces if isinstance(piece, Text)]
        return "".join(texts) if len(texts) == len(self.pieces) else None


@dataclass(eq=False, repr=False)
class Command:
    """A simple command, leading assignments included."""

    words: tuple[Word, ...]
    start: int
    end: int


@dataclass(eq=False, repr=False)
class Redirected:
    body: Node
    words: tuple[Word, ...]
    """The files and here-strings, which may hold substitutions."""
    hides_output: bool


@dataclass(eq=False, repr=False)
class Block:
    nodes: tuple[Node, ...] = ()


@dataclass(eq=False, repr=False)
class Subshell:
    body: Node


@dataclass(eq=False, repr=False)
class Pipeline:
    stages: tuple[Node, ...]


@dataclass(eq=False, repr=False)
class AndOr:
    left: Node
    operator: str
    right: Node


@dataclass(eq=False, repr=False)
class Not:
    body: Node


@dataclass(eq=False, repr=False)
class If:
    branches: tuple[tuple[Node, Node], ...]
    otherwise: Node


@dataclass(eq=False, repr=False)
class While:
    condition: Node
    body: Node


@dataclass(eq=False, repr=False)
class For:
    name: str
    words: tuple[Word, ...]
    body: Node


@dataclass(eq=False, repr=False)
class Arm:
    patterns: tuple[Word, ...]
    body: Node
    falls_through: bool


@dataclass(eq=False, repr=False)
class Case:
    subject: Word
    arms: tuple[Arm, ...]
    start: int
    end: int


@dataclass(eq=False, repr=False)
class Function:
    name: str
    body: Node
    start: int
    end: int


@dataclass(eq=False, repr=False)
class Unmodelled:
    """Arithmetic, or a region that did not parse. It may succeed or fail."""


Node = (
    Command
    | Redirected
    | Block
    | Subshell
    | Pipeline
    | AndOr
    | Not
    | If
    | While
    | For
    | Case
    | Function
    | Unmodelled
)


def extent(word: Word) -> tuple[int, int] | None:
    """Where the word stands, less any outer quotes."""
    ends = [
        piece.code.extent(0, len(piece.code.offsets))
        if isinstance(piece, Text)
        else (piece.start, piece.end)
        for piece in word.pieces
        if not isinstance(piece, Text) or piece.code.offsets
    ]
    return (ends[0][0], ends[-1][1]) if ends else None
