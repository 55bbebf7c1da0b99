"""Path arithmetic and listings, shared by cmdlets and .NET methods."""

import re
from dataclasses import replace

from rmfence.languages.powershell.machine import Machine
from rmfence.languages.powershell.syntax import Node
from rmfence.languages.powershell.values import (
    Derived,
    Entry,
    Is,
    Parts,
    Text,
    Value,
    as_path,
    concatenated,
    derived,
    either,
    entry_of,
    entry_text,
    narrowed,
    sole,
    text,
    texts,
)
from rmfence.model.deletion import Guard, Link, Protection, Traversal
from rmfence.model.places import matches_everything
from rmfence.model.source import Label
from rmfence.model.target import JOINT, Origin, Target, Unknown, Wildcard, literal, merge_text

_ANCHORED = (Origin.SCRIPT_FOLDER, Origin.CURRENT_FOLDER, Origin.HOME, Origin.SHARED_TEMP)


def joined(values: list[Value], *, skips_empty: bool = False) -> Value:
    """`Join-Path`, or with `skips_empty` .NET's `Combine`, which adds no `/` after empty text."""
    separator = text(JOINT if skips_empty else "/")
    pieces = [each for value in values for each in (separator, value)][1:]
    return tuple(Text(_rejoined(each.parts)) for each in texts(concatenated(pieces)))


def _rejoined(parts: Parts) -> Parts:
    """A folder joined with the name of one of its entries is that entry."""
    source = derived(parts[-1:])
    entry = entry_of(source.subject) if source and source.what == "name" else None
    if (
        source
        and entry
        and as_path(tuple("/" if p is JOINT else p for p in parts[:-1])) == entry.folder
    ):
        return source.subject
    return parts


def property_of(path: Text, what: str) -> Text:
    origin = Origin.ENTRY if entry_of(path.parts) else Origin.COMPUTED
    name = f"{Target(path.parts)}.{what}"[-60:]
    return Text((Unknown(origin, name, tag=Derived(what, as_path(path.parts))),))


def parent(path: Text) -> Text:
    parts = as_path(path.parts)
    last = parts[-1] if parts else ""
    if isinstance(last, str) and "/" in last and not last.endswith(".."):
        return Text(
            merge_text((*parts[:-1], last.rpartition("/")[0])) or ("/",), is_full=path.is_full
        )
    if len(parts) > 2 and parts[-2] == "/":
        return Text(parts[:-2], is_full=path.is_full)
    if parts and isinstance(parts[0], Unknown) and parts[0].origin in _ANCHORED:
        return Text(merge_text((*parts, "/..")), is_full=path.is_full)
    return (
        property_of(Text(parts), "parent")
        if not entry_of(parts)
        else Text((Unknown(Origin.COMPUTED, "the entry's folder"),))
    )


def leaf(path: Text) -> Text:
    known = literal(as_path(path.parts))
    return Text((known.rpartition("/")[2],)) if known else property_of(path, "name")


def full(value: Value, *, is_item: bool = False) -> Value:
    return either(Text(each.parts, is_item, is_full=True) for each in texts(value))


def link_target(machine: Machine, path: Text, node: Node) -> Text:
    entry = entry_of(path.parts)
    if entry is None:
        return path
    label = Label(machine.span(node), "the link is resolved here")
    return entry_text(replace(entry, resolved=label))


def is_other_provider(parts: Parts) -> bool:
    """Whether the path lies in the registry or another store that holds no files."""
    entry = entry_of(parts[:1])
    if entry:
        return is_other_provider(entry.folder)
    first = parts[0] if parts else ""
    pattern = r"(?i)(?!temp:|filesystem::)([\w.]+[\\/])?\w{2,}:"
    return isinstance(first, str) and re.match(pattern, first) is not None


def selecting(walk: Traversal, patterns: list[str | None]) -> Traversal:
    """The walk, kept to the names that match. None stands for a pattern that is not known."""
    if not patterns or any(each in ("*", "*.*") for each in patterns):
        return walk
    known = tuple(sorted(each for each in patterns if each))
    return walk._replace(filtered=True, patterns=known if len(known) == len(patterns) else ())


def split_pattern(parts: Parts) -> tuple[Parts, list[str | None]]:
    """The folder of `folder/*.log`, and its pattern."""
    _, names = Target(parts).split()
    if not names or not any(isinstance(part, Wildcard) for part in names[-1]):
        return parts, []
    cut = max((at for at, p in enumerate(parts) if isinstance(p, str) and "/" in p), default=-1)
    folder: Parts = (".",)
    if cut >= 0:
        folder = merge_text((*parts[:cut], str(parts[cut]).rpartition("/")[0] + "/"))
    if matches_everything(names[-1]):
        return folder, []
    return folder, [None if Target(names[-1]).unknowns else str(Target(names[-1]))]


def listing(machine: Machine, entry: Entry, operand: Node | None) -> Text:
    """The entries of a folder. Where that folder is itself an entry, the walk goes deeper."""
    folder = as_path(entry.folder)
    outer = entry_of(folder)
    if outer is None or not (machine.is_recursing or outer.walk.recursive):
        is_bare = sole(entry.folder) is not None or len(folder) == len(entry.folder)
        return entry_text(replace(entry, folder=folder if is_bare else entry.folder))
    known = narrowed(outer, folder, machine.state.facts).facts
    checks = [f.detail for f in known if f.claim is Is.GUARDED and isinstance(f.detail, Guard)]
    stops = (Protection.NO_JUNCTION, Protection.NO_SYMLINK)
    if not machine.is_recursing:
        walk = entry.walk._replace(recursive=True, enters=entry.walk.enters | outer.walk.enters)
        walk = walk._replace(filtered=walk.filtered or outer.walk.filtered)
        return entry_text(replace(outer, walk=walk, facts=entry.facts))
    walk = entry.walk._replace(
        name=f"{entry.walk.name} in a recursive function", recursive=True, enters=frozenset(Link)
    )
    guards = tuple(sorted((g for g in checks if g.protection in stops), key=repr))
    return entry_text(replace(outer, walk=walk, facts=entry.facts, guards=guards, descent=operand))
