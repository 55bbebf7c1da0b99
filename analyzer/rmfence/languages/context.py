"""What a front end may know beyond the text of one script."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple, TypeVar

from rmfence.model.source import Language, Source
from rmfence.model.target import Target

T = TypeVar("T")


class Options(NamedTuple):
    oldest_python: tuple[int, int] | None = None
    """The oldest Python that the project supports, where it says so."""
    helper: str | None = None
    """The module that the `helper` setting names."""


class Invocation(NamedTuple):
    """How a script is started, as far as that is known."""

    arguments: tuple[Target, ...] | None = None
    """`$1` or `sys.argv[1]`, and onward; None if they are not known."""
    variables: Mapping[str, Target] = MappingProxyType({})
    """Environment variables that are known to be set."""
    has_no_other_variables: bool = False


class Context:
    """Lasts for one run, so that front ends can keep what they learn of the project's files."""

    def __init__(self, read: Callable[[str, Language], Source | None], options: Options) -> None:
        self.read = read
        """Load another file of the project by absolute path; None if it cannot be read."""
        self.options = options
        self._kept: dict[Callable[[Context], Any], Any] = {}

    def keep(self, make: Callable[["Context"], T]) -> T:
        """The result of `make(self)`, computed once."""
        if make not in self._kept:
            self._kept[make] = make(self)
        kept: T = self._kept[make]
        return kept
