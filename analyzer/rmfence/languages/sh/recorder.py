"""Turns an external command's removals into Deletions, with what the shell knows about them."""

from collections.abc import Iterator

from rmfence.languages.commands import Argument, Call, Listing, Removal, effect_of
from rmfence.languages.sh import folders, values
from rmfence.languages.sh.expansion import Field
from rmfence.languages.sh.state import State
from rmfence.languages.sh.syntax import Parameter, Text
from rmfence.languages.sh.values import Path, facts
from rmfence.model.deletion import Deletion, Guard, Protection
from rmfence.model.fix import Edit, Fix, Remedy
from rmfence.model.places import folder_names, place_of
from rmfence.model.source import Language, Source, Span
from rmfence.model.target import JOINT, Target, Unknown, Wildcard, merge_text


class Recorder:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._deletions: dict[Deletion, None] = {}
        self._refusals: dict[Span, dict[Edit, None]] = {}

    def deletions(self) -> list[Deletion]:
        """Each has one fix for the whole command, since the command gets one finding."""
        return [self._with_fix(deletion) for deletion in self._deletions]

    def record(
        self, fields: list[Field], state: State, span: Span, piped: tuple[Listing, ...]
    ) -> tuple[Listing, ...]:
        """Keep what the command deletes, and return what it lists."""
        printed: list[Listing] = []
        for arguments in _argument_lists(fields):
            effect = effect_of(Call(arguments, span, Language.SH, piped))
            printed += effect.printed
            for removal in effect.removals:
                self._deletions.update(dict.fromkeys(self._placed(removal, state)))
        return tuple(printed)

    def _placed(self, removal: Removal, state: State) -> Iterator[Deletion]:
        operand, deletion = removal
        target = deletion.target
        names_nothing = not _target(*target).empty_is_current_folder
        if names_nothing and values.is_blank(target.parts):
            return
        guards = tuple(_guards(operand.parts, state))
        relative = folders.is_relative(target.parts)
        for path in folders.placed(target.parts, state):
            yield deletion._replace(
                target=_target(path, target.empty_is_current_folder),
                guards=guards,
                unchecked_directory_change=state.astray if relative else None,
            )
        if isinstance(operand.tag, Field):
            edits = self._refusals.setdefault(deletion.span, {})
            edits.update(dict.fromkeys(self._refusing_edits(operand.tag, target)))

    def _refusing_edits(self, field: Field, target: Target) -> Iterator[Edit]:
        """`${name:?}` for each parameter of the word that can be empty and is no mere affix."""
        pieces = field.word.pieces
        for index, piece in enumerate(pieces):
            if not isinstance(piece, Parameter) or not _takes_refusal(piece):
                continue
            empty = [
                part
                for path in dict(field.emptiable).get(piece.start, ())
                for part in path
                if isinstance(part, Unknown) and part in target.parts
            ]
            after = pieces[index + 1] if index + 1 < len(pieces) else None
            # In `$DESTDIR/opt/$name`, an empty `DESTDIR` is ordinary use.
            is_prefix = isinstance(after, Text) and after.code.text.strip("/*.") != ""
            widened = target.without(empty)
            widens = len(folder_names(widened)[1]) < len(folder_names(target)[1]) and not is_prefix
            harmless = not widened.parts and not target.empty_is_current_folder
            if empty and not harmless and (widens or place_of(widened)):
                yield Edit(self._source.span(piece.start, piece.end), f"${{{piece.name}:?}}")

    def _with_fix(self, deletion: Deletion) -> Deletion:
        edits = self._refusals.get(deletion.span)
        if not edits:
            return deletion
        return deletion._replace(fixes=(Fix(Remedy.REFUSE_EMPTY, tuple(sorted(edits)), safe=True),))


def _takes_refusal(piece: Parameter) -> bool:
    plain = not piece.operator or (piece.operator in (":-", "-", "?") and not piece.operand)
    return piece.editable and plain and piece.name not in ("@", "*")


def _argument_lists(fields: list[Field]) -> Iterator[tuple[Argument, ...]]:
    """Every possibility of every argument, varied one at a time to keep the count linear."""
    choices = [[_argument(path, field) for path in field.value] for field in fields]
    first = tuple(choice[0] for choice in choices)
    yield first
    for index, choice in enumerate(choices):
        for other in choice[1:]:
            yield (*first[:index], other, *first[index + 1 :])


def _argument(path: Path, field: Field) -> Argument:
    # A blank inside a name, as in `build$suffix`, is simply no text.
    known = values.without_blanks(path)
    if known != path and known and _depth(known) == _depth(path):
        path = known
    return Argument(path, field.vanishes, field)


def _depth(path: Path) -> int:
    return len(folder_names(Target(path))[1])


def _target(path: Path, empty_is_current_folder: bool) -> Target:
    if not path or not facts(path[0]).stays:
        return Target(path, empty_is_current_folder)
    match path:
        case (folder, str(text), *rest) if text.startswith("/"):
            path = merge_text((folder, JOINT, text[1:], *rest))
    return Target(path, empty_is_current_folder=True)


def _guards(path: Path, state: State) -> Iterator[Guard]:
    checks = [facts(part).checked for part in path if isinstance(part, Unknown)]
    if checks and checks[0]:
        yield Guard(Protection.VALUE_CHECKED, checks[0])
    own = Target(values.identity(path))
    for marked, guard in state.marks:
        if guard.protection is Protection.NO_SYMLINK:
            holds = Target(marked).split() == own.split()
        else:
            holds = _is_within(own, Target(marked))
        if holds:
            yield guard


def _is_within(inner: Target, outer: Target) -> bool:
    (rooted, names), (outer_rooted, outer_names) = inner.split(), outer.split()
    return (
        rooted == outer_rooted
        and names[: len(outer_names)] == outer_names
        and ("..",) not in names[len(outer_names) :]
        and not any(isinstance(part, Wildcard) for part in outer.parts)
    )
