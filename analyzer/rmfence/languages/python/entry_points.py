"""Chooses the functions of a file to read, their order, and how far to read each."""

import sys

from rmfence.languages.python.flows import RECEIVER
from rmfence.languages.python.frames import Workspace
from rmfence.languages.python.modules import Function
from rmfence.languages.python.reach import Mention, Reach
from rmfence.languages.python.telltales import COMMAND_WORDS, TELLING_IN_FUNCTION


def entry_points(workspace: Workspace) -> list[Function | None]:
    """None for the top of the file, then callees before their callers, which learn from them."""
    home, exhaustive = workspace.home, workspace.options.exhaustive
    reach = workspace.reach(home)
    functions = [
        function
        for function in home.functions
        if exhaustive
        or any(
            workspace.is_script or _has_a_say(reach, function, mention)
            for mention in reach.mentions_in(function)
        )
    ]
    functions.sort(key=lambda function: function.offsets)
    if not workspace.relevance.whole_program:
        functions.sort(key=lambda function: _height(reach, function))
    return [None, *functions] if reach.at_top_level or exhaustive else [*functions]


def _height(reach: Reach, function: Function) -> int:
    heights = (mention.deleter.wrappers for mention in reach.mentions_in(function))
    return max(heights, default=sys.maxsize)


def _has_a_say(reach: Reach, function: Function, mention: Mention) -> bool:
    """Whether reading a function can show more than reading its callee by itself does."""
    callee, feed, flows = mention.deleter, mention.feed, function.flows
    if not callee.wrappers or callee.uses_global or not all(map(flows.is_called, mention.nodes)):
        return True
    if (mention.is_local or callee.sweeps) and function.called_as in reach.with_side_effects:
        return True
    if callee.sweeps or callee.loops:
        is_own_field = mention.is_local and RECEIVER in callee.arguments and callee.wrappers == 1
        return feed.is_given or is_own_field
    # One file is a hazard only as a folder's entry or an input, or behind a weak check.
    return feed.is_given and (
        feed.has_element
        or function.module.lists_or_takes_input
        or bool(function.decorators)
        or not TELLING_IN_FUNCTION.isdisjoint(flows.uses)
    )


def last_line(workspace: Workspace, function: Function) -> int:
    """No statement of an entry point that starts after this line can delete."""
    mentions = workspace.reach(function.module).mentions_in(function)
    flows = function.flows
    if workspace.options.exhaustive or workspace.is_script or flows.has_inner_function:
        return sys.maxsize
    # A command line or a temporary folder is named well before it does harm.
    is_plain = all(
        each.nodes and each.word not in COMMAND_WORDS and each.word != "TemporaryDirectory"
        for each in mentions
    )
    nodes = [node for each in mentions for node in each.nodes]
    if not (is_plain and nodes and all(map(flows.is_called, nodes))):
        return sys.maxsize
    return max(node.lineno for node in nodes)
