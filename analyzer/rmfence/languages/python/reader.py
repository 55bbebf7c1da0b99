"""Analyses a Python file that may delete."""

import re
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
        if entry_point and not _needs_reading(workspace, entry_point):
            continue
        try:
            events += events_from(workspace, entry_point)
        except (Exhausted, RecursionError):
            start = home.offsets(entry_point.node)[0] if entry_point else 0
            what = f"`{entry_point.name}`" if entry_point else "the top-level code"
            gaps.append(Gap(home.source.span(start, start + 1), f"{what} is too complex to follow"))
    return Analysis(deletions_of(home, events), [*gaps, *workspace.gaps])


def _needs_reading(workspace: Workspace, function: Function) -> bool:
    """Whether a function can be reached in a way that has not been read yet."""
    if not workspace.relevance.whole_program:
        return bool(function.parameters) or function not in workspace.entered
    if function in workspace.entered or workspace.invocation.is_imported:
        return False
    # Had a direct call been reached, the function would have been entered.
    direct = "" if function.owner else r"(?!\()"
    mention = re.compile(rf"(?<!def )\b{function.name}\b{direct}")
    is_implicit = function.name in ("__exit__", "__del__", "__call__")
    is_registered = function.decorator_names - {"staticmethod", "classmethod", "property"}
    return is_implicit or bool(is_registered or mention.search(workspace.home.source.text))
