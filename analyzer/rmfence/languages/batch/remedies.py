"""Rewrites in batch: stop on an empty value, quote a path, or call `rmfence rm`."""

import re

from rmfence.languages.batch import values
from rmfence.languages.batch.expansion import Word, spelling
from rmfence.languages.batch.lexer import Kind, Token
from rmfence.languages.batch.state import State
from rmfence.languages.batch.syntax import Command
from rmfence.languages.batch.values import facts
from rmfence.model.fix import Edit
from rmfence.model.places import folder_names, place_of
from rmfence.model.source import Source
from rmfence.model.target import Target, Unknown

_LINE_END = re.compile(r"\r\n?|\n")
_LAST_IN_BRANCH = re.compile(r"[ \t]*(?:[\r\n)]|$)")


def refusals(target: Target, command: Command, state: State, source: Source) -> list[Edit]:
    """A test before the command for each value whose emptiness widens the target."""
    emptiable = [part for part in target.unknowns if part.can_be_empty]
    widening = [part for part in emptiable if _widens(target, part)]
    tests = [_test_for(part, state) for part in widening or emptiable]
    start = command.tokens[0].start
    line_start = source.line_starts[source.position(start)[0] - 1]
    lead = source.text[line_start:start]
    if None in tests:
        return []
    line_end = _LINE_END.search(source.text)
    if line_end and not lead.strip(" \t@"):
        at = source.span(line_start, line_start)
        return [Edit(at, f"{lead}{test} exit /b 1{line_end[0]}") for test in tests]
    # An `if` takes in the rest of its line, and cannot stand in a pipe.
    if not _LAST_IN_BRANCH.match(source.text, command.end) or re.search(r"[|<>]", lead):
        return []
    return [Edit(source.span(start, start), f"{test} (exit /b 1) else ") for test in tests]


def _widens(target: Target, part: Unknown) -> bool:
    widened = target.without([part])
    names, intended = folder_names(widened)[1], folder_names(target)[1]
    return place_of(widened) is not None or (names != intended and names == intended[: len(names)])


def _test_for(part: Unknown, state: State) -> str | None:
    """A condition that holds when the part is empty, if some variable still holds just that."""
    root = facts(part).root
    for name in (root, *state.variables.holding(root)):
        value = state.variables.get(name) or (values.inherited(name),)
        is_stale = state.as_read.get(name) != state.variables.get(name)
        alone = any(len(text) == 1 and facts(text[0]).root == root for text in value)
        if not (alone or (name == root and () in value)) or is_stale:
            continue
        if re.fullmatch(r"%\d", name):
            return f'if "%~{name[1]}"==""'
        if re.fullmatch(r"[\w.-]+", name):
            return f"if not defined {name}"
    return None


def quotes(word: Word, token: Token, command: Command, source: Source) -> list[Edit]:
    """Quotes round the written word that holds the token."""
    tokens = command.tokens
    first = last = tokens.index(token)
    while first and tokens[first - 1].kind is not Kind.SPACE:
        first -= 1
    while last + 1 < len(tokens) and tokens[last + 1].kind is not Kind.SPACE:
        last += 1
    start, end = tokens[first].start, tokens[last].end
    if not first or re.search(r'["^,;=<>]', source.text[start:end] + spelling(word.cells)):
        return []
    return [Edit(source.span(start, start), '"'), Edit(source.span(end, end), '"')]


def helper_call(words: list[Word], command: Command, source: Source) -> list[Edit]:
    """`rmfence rm` in place of `rd /s`, given the words that are its paths."""
    start = command.tokens[0].start
    end = max(token.end for token in command.tokens if token.kind is not Kind.SPACE)
    paths = [source.text[word.cells[0].token.start : word.cells[-1].token.end] for word in words]
    # A program reads `\"` as a quote inside its argument, and a comma as part of it.
    is_plain = not any(
        word.cut_by or spelling(word.cells).endswith(('\\"', '/"')) for word in words
    )
    if not is_plain or command.tokens[0].kind is not Kind.TEXT or ">" in source.text[start:end]:
        return []
    text = f"rmfence rm --permanent --missing-ok -- {' '.join(paths)}"
    return [Edit(source.span(start, end), text)]
