"""Spreads a large run over the machine's cores."""

import os
import signal
from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

FEWEST_ITEMS = 300
"""With fewer, starting processes costs more than it saves."""
# Neighbours share imports, so a worker that gets them together reads those once.
_BATCH = 100
_MOST_WORKERS = 8


def _cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def _leave_interrupts_to_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def in_batches(work: Callable[[Sequence[T]], list[R]], items: Sequence[T]) -> list[R]:
    """What the workers got done. The caller does the rest itself, as when a worker died."""
    count = min(_cores(), _MOST_WORKERS, len(items) // _BATCH)
    if len(items) < FEWEST_ITEMS or count < 2:
        return []
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    done: list[R] = []
    batches = [items[start : start + _BATCH] for start in range(0, len(items), _BATCH)]
    try:
        pool = ProcessPoolExecutor(count, initializer=_leave_interrupts_to_parent)
        try:
            for results in pool.map(work, batches):
                done += results
        finally:
            pool.shutdown(cancel_futures=True)
    except (BrokenExecutor, OSError, NotImplementedError):  # A sandbox may allow no processes.
        pass
    return done
