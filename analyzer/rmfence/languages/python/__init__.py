"""The Python front end: an abstract interpreter over `ast`. See docs/architecture.md."""

from rmfence.languages.context import Context, Invocation
from rmfence.languages.python.parsing import Unparsable
from rmfence.languages.python.relevance import Relevance
from rmfence.model.deletion import Analysis, Gap
from rmfence.model.source import Source, Span


def analyse(source: Source, context: Context, invocation: Invocation) -> Analysis:
    relevance = context.keep(Relevance)
    relevance.project.release_memory()
    home = relevance.project.adopt(source)
    if not relevance.seeds(home) or home.is_helper_copy:
        return Analysis([], [])
    try:
        home.tree  # noqa: B018 - parses
    except Unparsable as error:
        start = source.offsets(Span(source.path, error.line, error.column, 1, 1))[0]
        return Analysis([], [Gap(source.span(start, start + 1), error.reason)])

    from rmfence.languages.python.reader import read

    return read(home, context, invocation)
