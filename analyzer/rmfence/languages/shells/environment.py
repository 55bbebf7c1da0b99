"""The environment that a script hands to a program."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

from rmfence.model.target import Target


class Environment(Mapping[str, Target]):
    """Collected on first use: it can be large, and few programs are followed into it."""

    def __init__(self, collect: Callable[[], dict[str, Target]]) -> None:
        self._collect = collect

    @cached_property
    def _variables(self) -> dict[str, Target]:
        return self._collect()

    def __getitem__(self, name: str) -> Target:
        return self._variables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._variables)

    def __len__(self) -> int:
        return len(self._variables)
