"""Joins the states of many paths through a script."""

from collections.abc import Callable, Sequence
from typing import TypeVar

State = TypeVar("State")


def join_in_pairs(states: Sequence[State], join: Callable[[State, State], State]) -> State:
    """As `reduce`, but neighbours first.

    A join costs as much as its two states differ. Neighbours differ little, while a running total
    soon differs from the next state in every variable.
    """
    if len(states) <= 2:
        return join(states[0], states[1]) if states[1:] else states[0]
    middle = (len(states) + 1) // 2
    return join(join_in_pairs(states[:middle], join), join_in_pairs(states[middle:], join))
