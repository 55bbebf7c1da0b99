"""Analyses a Python file that may delete."""

import sys

from rmfence.languages.context import Context, Invocation
from rmfence.languages.python.deletions import deletions_of
from rmfence.languages.python.frames import Event, Exhausted, Workspace
from rmfence.languages.python.interpreter import HOOKS, events_from
from rmfence.languages.python.modules import Function, Module
from rmfence.model.deletion import Analysis, Gap

# Each level of the script's nesting takes several frames of ours.
_PYTHON_FRAMES = 3_000


def read(home: Module, context: Context, invocation: Invocation) -> Analysis:
    workspace = Workspace(home, context, invocation, HOOKS)
    reach = workspace.reach(home)
    entry_points: list[Function | None] = [None] if reach.at_top_level else []
    events: list[Event] = []
    gaps: list[Gap] = []
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _PYTHON_FRAMES))
    for entry_point in entry_points + reach.functions:
        if entry_point and entry_point in workspace.entered and not entry_point.parameters:
            continue
        try:
            events += events_from(workspace, entry_point)
        except (Exhausted, RecursionError):
            start = home.offsets(entry_point.node)[0] if entry_point else 0
            what = f"`{entry_point.name}`" if entry_point else "the top-level code"
            gaps.append(Gap(home.source.span(start, start + 1), f"{what} is too complex to follow"))
    return Analysis(deletions_of(home, events), [*gaps, *workspace.gaps])
