"""What tests prove: that a value is set, is no link, has a certain name, or lies in a folder."""

import re
from collections.abc import Iterable

from rmfence.languages.powershell.values import (
    NO_FACTS,
    Atom,
    Blank,
    Fact,
    Facts,
    Is,
    Items,
    Parts,
    Test,
    Text,
    Value,
    as_path,
    common,
    constant,
    derived,
    entry_of,
    is_set,
    slashed,
    sole,
    texts,
)
from rmfence.model.deletion import Flaw, Guard, Protection
from rmfence.model.source import Span
from rmfence.model.target import Target, Unknown, literal, merge_text

LINK_PROPERTIES = ("linktype", "linktarget", "target", "reparse")
_NAMES = ("name", "basename", "extension")
_COMPARISON = re.compile(r"-[ci]?(not)?(eq|ne|like|match|in|contains|gt|ge|lt|le|band|is|isnot)")
_PLAIN_NAME = re.compile(r"\^(?:\\[wd.-]|\[(?!\^)(?:\\[wd.-]|[\w. -])+\]|[\w+*?{},()|-])+(\$|\\z)")


def about(subject: Parts, claim: Is, detail: Guard | str | None = None) -> Facts:
    return frozenset({Fact(as_path(subject), claim, detail)})


def guarded(subject: Parts, span: Span, *protections: Protection) -> Facts:
    return frozenset(Fact(as_path(subject), Is.GUARDED, Guard(p, span)) for p in protections)


def link_test(subject: Parts, span: Span, kinds: str = "junction symboliclink") -> Test:
    stops = {"junction": Protection.NO_JUNCTION, "symboliclink": Protection.NO_SYMLINK}
    excluded = [protection for kind, protection in stops.items() if kind in kinds]
    return Test(about(subject, Is.LINK), guarded(subject, span, *excluded))


def folder_test(subject: Parts) -> Test:
    return Test(about(subject, Is.FOLDER), about(subject, Is.FILE))


def _of_alternatives(tests: Iterable[Test]) -> Test:
    """Facts name their subject, so those of every alternative of one operand hold together."""
    found = list(tests) or [Test()]
    yes = [test.yes for test in found if test.yes is not None]
    no = [test.no for test in found if test.no is not None]
    return Test(NO_FACTS.union(*yes) if yes else None, NO_FACTS.union(*no) if no else None)


def truth(value: Value, span: Span) -> Test:
    tests = [atom for atom in value if isinstance(atom, Test)]
    others = [_truth(atom, span) for atom in value if not isinstance(atom, Test)]
    if others or not tests:
        tests.append(_of_alternatives(others))
    return Test(common(test.yes for test in tests), common(test.no for test in tests))


def _truth(atom: Atom, span: Span) -> Test:
    if isinstance(atom, Items) and len(atom.members) == 1:
        return truth(atom.members[0], span)
    if not isinstance(atom, Text):
        return Test()
    if not atom.parts:
        return Test(yes=None)
    source = derived(atom.parts)
    if source and source.what in LINK_PROPERTIES:
        return link_test(source.subject, span)
    if source and source.what in ("psiscontainer", "directory bit"):
        return folder_test(source.subject)
    if source and source.what == "exists":
        return presence((Text(source.subject),), span)
    if source and source.what in ("length", "count"):
        return Test(is_set(source.subject))
    return Test(is_set(atom.parts) | is_set(source.subject if source else ()))


def presence(value: Value, span: Span, kind: str = "") -> Test:
    """`Test-Path`. A named file inside a folder marks that folder as the script's own."""
    tests = []
    for each in texts(value):
        path = as_path(each.parts)
        facts = about(path, Is.PRESENT) | is_set(path)
        last = path[-1] if path else ""
        if isinstance(last, str) and (marker := re.search(r"/([^/*?]*\.[^/*?]*\w)$", last)):
            folder = merge_text((*path[:-1], last[: marker.start()]))
            facts |= about(folder, Is.PRESENT) | guarded(folder, span, Protection.OWNERSHIP)
        shape = folder_test(path) if kind == "container" else folder_test(path).negated()
        tests.append(Test(facts | (shape.yes or NO_FACTS), shape.no) if kind else Test(facts))
    return _of_alternatives(tests)


def compared(operator: str, left: Value, right: Value, span: Span) -> Test | None:
    """None if the operator is no comparison."""
    match = _COMPARISON.fullmatch(operator)
    if match is None:
        return None
    is_negated = bool(match[1]) or match[2] in ("ne", "isnot")
    verb = {"ne": "eq", "isnot": "is"}.get(match[2], match[2])
    if verb == "contains" or (verb == "eq" and _is_fixed(left) and not _is_fixed(right)):
        left, right, verb = right, left, "in" if verb == "contains" else verb
    wanted = constant(right)
    if verb == "eq" and len(right) == 1 and isinstance(right[0], Test):
        test = truth(left, span)
        test = test if right[0].no is None else test.negated() if right[0].yes is None else Test()
    elif verb in ("eq", "gt") and wanted == "0" and not _is_fixed(left):
        test = truth(left, span).negated() if verb == "eq" else truth(left, span)
    elif verb == "eq" and "reparsepoint" in (wanted or "").lower() and isinstance(left[0], Test):
        test = truth(left, span)
    else:
        test = _of_alternatives(_compare(verb, each, right, span) for each in texts(left))
    return test.negated() if is_negated else test


def _is_fixed(value: Value) -> bool:
    return constant(value) is not None or (len(value) == 1 and isinstance(value[0], Test))


def _compare(verb: str, left: Text, right: Value, span: Span) -> Test:
    words = [literal(each.parts) for each in texts(right)]
    spelled = " ".join(word or "" for word in words).lower()
    source = derived(left.parts)
    if verb == "is":
        is_folder = folder_test(left.parts)
        shapes = {"io.directoryinfo": is_folder, "io.fileinfo": is_folder.negated()}
        return shapes.get(spelled, Test())
    if source and source.what == "attributes":
        if "reparsepoint" in spelled or spelled in ("1024", "0x400"):
            return link_test(source.subject, span)
        return folder_test(source.subject) if "directory" in spelled else Test()
    if verb == "eq" and words == [""]:
        return _truth(left, span).negated()
    if source and source.what == "linktype":
        return link_test(source.subject, span, spelled)
    if source and source.what in ("length", "count") and not entry_of(source.subject):
        is_set_if_true = verb in ("gt", "ge")
        return Test(is_set(source.subject)) if is_set_if_true else Test(no=is_set(source.subject))
    if verb == "like" and (prefixed := _like_prefix(left, right, span)):
        return prefixed
    subject = source.subject if source else left.parts
    if entry_of(subject):
        return _selection(verb, subject, source.what if source else "fullname", words)
    return _by_value(verb, left, right, words, span)


def _selection(verb: str, entry: Parts, what: str, words: list[str | None]) -> Test:
    if what not in (*_NAMES, "fullname") or verb not in ("eq", "in", "like", "match"):
        return Test(about(entry, Is.SELECTED), about(entry, Is.SELECTED))
    if words == ["*"]:
        return Test()
    lead = "*" if what == "extension" else ""
    patterns = [lead + word if word and verb != "match" else None for word in words] or [None]
    named = NO_FACTS.union(*(about(entry, Is.NAMED, each) for each in patterns))
    return Test(named)


def _by_value(verb: str, left: Text, right: Value, words: list[str | None], span: Span) -> Test:
    allowed = is_set(left.parts) | guarded(left.parts, span, Protection.ALLOW_LIST)
    part = sole(left.parts)
    if verb == "in" or (verb == "eq" and words and all(words)):
        return Test(is_set(left.parts) if part and part.tag is Blank.EMPTY else allowed)
    pattern = words[0] or "" if len(words) == 1 else ""
    if verb == "match" and _PLAIN_NAME.fullmatch(pattern):
        return Test(allowed)
    if verb in ("match", "like") and re.search(r"\\\.\\\.|\*\.\.\*", pattern):
        return Test(no=guarded(left.parts, span, Protection.ALLOW_LIST))
    if verb == "match" and pattern in (r"^\s*$", "^$"):
        return Test(no=is_set(left.parts))
    return Test(is_set(left.parts)) if verb in ("match", "like") and pattern.strip("*.") else Test()


def _like_prefix(left: Text, right: Value, span: Span) -> Test | None:
    for each in texts(right):
        *base, last = slashed(each.parts) or ("",)
        is_folder = any(isinstance(part, Unknown) for part in base) or "/" in str(last)
        if isinstance(last, str) and last.endswith("*") and last.count("*") == 1 and is_folder:
            return starts_with((left,), (Text(merge_text((*base, last[:-1]))),), span)
    return None


def starts_with(value: Value, prefix: Value, span: Span) -> Test:
    """A containment check. PowerShell's own ways to make a path full do not resolve links."""
    facts = NO_FACTS
    for each in texts(value):
        source = derived(each.parts)
        for base in texts(prefix)[:1]:
            if source and source.what in _NAMES:
                facts |= about(source.subject, Is.NAMED)
                continue
            flaw, why = _containment_flaw(each, slashed(base.parts))
            guard = Guard(Protection.CONTAINMENT, span, flaw, why)
            facts |= about(each.parts, Is.GUARDED, guard) | is_set(each.parts)
    return Test(facts)


def _containment_flaw(path: Text, base: Parts) -> tuple[Flaw, str]:
    if entry_of(path.parts):
        return Flaw.INEFFECTIVE, "an entry's path starts with the folder even behind a link"
    if not path.is_full:
        return Flaw.NOT_NORMALISED, "the path may still hold `..` here"
    if not str(Target(base)).endswith("/"):
        return Flaw.BARE_PREFIX, "the prefix does not end in a separator"
    return Flaw.MISSES_LINKS, "the full path does not have its links resolved"
