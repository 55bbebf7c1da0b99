"""The front end for Makefiles: `reading` collects rules and variables, `expansion` fills in
references, and `recipes` hands each command to its shell."""

from collections.abc import Mapping
from types import MappingProxyType

from rmfence.languages.context import Context, Invocation
from rmfence.languages.hosts import may_delete
from rmfence.languages.hosts.running import Runner
from rmfence.languages.makefile.reading import Makefile
from rmfence.languages.makefile.recipes import analyse_rules
from rmfence.model.deletion import Analysis
from rmfence.model.source import Source


def analyse(
    source: Source,
    context: Context,
    invocation: Invocation,
    goals: list[str] | None = None,
    overrides: Mapping[str, str] = MappingProxyType({}),
) -> Analysis:
    """With `goals` and `overrides`, only what `make GOAL... NAME=VALUE...` can run of this file.

    An empty list of goals means the default one.
    """
    if not may_delete(source.text) and "include" not in source.text and goals is None:
        return Analysis([], [])
    runner = Runner(source, context, invocation)
    makefile = Makefile(runner, overrides)
    rules = makefile.rules if goals is None else makefile.needed_for(goals)
    return analyse_rules(runner, makefile, rules)
