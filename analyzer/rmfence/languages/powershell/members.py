"""Properties and methods of strings, file objects and .NET's path classes."""

import re
from dataclasses import replace

from rmfence.languages.powershell import conditions, paths
from rmfence.languages.powershell.machine import Machine
from rmfence.languages.powershell.recorder import forget_link, record
from rmfence.languages.powershell.syntax import Kind, Node
from rmfence.languages.powershell.values import (
    NULL,
    Atom,
    Entry,
    Fact,
    Is,
    Items,
    Table,
    Text,
    Value,
    as_path,
    concatenated,
    constant,
    derived,
    either,
    entry_of,
    entry_text,
    flat,
    narrowed,
    slashed,
    sole,
    text,
    texts,
)
from rmfence.languages.powershell.variables import SCRIPT_FOLDER, assign, environment
from rmfence.model.deletion import Deletion, Link, Removes, Traversal
from rmfence.model.source import Language
from rmfence.model.target import FROM_OUTSIDE, Origin, Target, Unknown

_SAME_PATH = ("fullname", "path", "providerpath", "pspath")
_SAME_TEXT = ("tostring", "trim", "trimstart", "tolower", "toupper", "tolowerinvariant")
_SPECIAL_FOLDERS = {
    "userprofile": Origin.HOME,
    **dict.fromkeys(("desktop", "mydocuments", "personal", "mypictures"), Origin.USER_DATA),
    **dict.fromkeys(("applicationdata", "localapplicationdata"), Origin.USER_DATA),
    **dict.fromkeys(("windows", "system", "programfiles"), Origin.SYSTEM_FOLDER),
}
_LISTS = re.compile(r"(?:get|enumerate)(files|directories|filesystem(?:infos|entries))")
_OWN_PATH = re.compile(r"(?i)\$(script:)?myinvocation\.mycommand\.(path|definition|source)")


def member(machine: Machine, node: Node) -> Value:
    owner = node.children[0]
    if owner.kind is Kind.TYPE:
        if node.text.endswith("directoryseparatorchar"):
            return text("/")
        is_constant = owner.text.endswith(("attributes", "option", "folder", "preference"))
        return (
            NULL
            if node.text == "empty"
            else text(node.text)
            if is_constant
            else machine.unknown(node)
        )
    if _OWN_PATH.fullmatch(machine.spelling(node)):
        return text(SCRIPT_FOLDER, "/script.ps1")
    return property_named(machine, machine.evaluate(owner), node.text, node)


def property_named(machine: Machine, owner: Value, name: str, node: Node) -> Value:
    return either(*(_property(machine, a, name, node) for a in flat(owner))) or machine.unknown(
        node
    )


def _property(machine: Machine, owner: Atom, name: str, node: Node) -> Value:
    if isinstance(owner, Table):
        return dict(owner.entries).get(name) or machine.unknown(node)
    if not isinstance(owner, Text):
        return machine.unknown(node)
    part = sole(owner.parts)
    is_stored = part and part.origin in (Origin.CONFIGURATION, Origin.STORED_LIST)
    if part and is_stored and not owner.is_full and name not in ("length", "count"):
        return text(part._replace(name=machine.spelling(node), tag=(part.tag, name)))
    if name in _SAME_PATH and (owner.is_full or name == "fullname"):
        return (Text(owner.parts, is_full=True),)
    if name in ("parent", "directory", "directoryname"):
        return (paths.parent(owner),)
    if name == "resolvedtarget":
        return (paths.link_target(machine, owner, node),)
    return (paths.property_of(owner, name),)


def method(machine: Machine, node: Node) -> Value:
    owner, *operands = node.children
    if owner.kind is Kind.TYPE:
        return _static(machine, node, owner.text, [machine.evaluate(each) for each in operands])
    subject = machine.evaluate(owner)
    arguments = [machine.evaluate(each) for each in operands]
    first, name, span = arguments[0] if arguments else (), node.text, machine.span(node)
    if name == "delete":
        delete_items(machine, node, subject, first)
        return ()
    if name == "deletefolder":
        _delete(machine, node, ".DeleteFolder", first, text("always"))
    elif listed := _LISTS.fullmatch(name):
        return _list(machine, node, listed[1], subject, arguments)
    elif name == "foreach" and first and isinstance(first[0], Node):
        return machine.run_inline(first[0], flat(subject))
    elif name == "where" and first and isinstance(first[0], Node):
        return kept(machine, subject, first[0])
    elif name == "add" and owner.kind is Kind.VARIABLE and len(arguments) == 1:
        lists = [atom for atom in subject if isinstance(atom, Items)]
        assign(machine, owner.text, (Items((flat(tuple(lists)), first)),))
        return ()
    elif name in _SAME_TEXT:
        return either(replace(each, is_item=False) for each in texts(subject))
    elif name == "trimend":
        return either(Text(as_path(each.parts), is_full=each.is_full) for each in texts(subject))
    elif name == "replace" and {constant(each) for each in arguments} == {"/", "\\"}:
        return subject
    elif name == "startswith":
        return (conditions.starts_with(subject, first, span),)
    elif name in ("hasflag", "equals", "endswith", "contains"):
        operator = {"hasflag": "-band", "equals": "-eq"}.get(name, "-like")
        if name == "contains" and any(isinstance(atom, Items) for atom in subject):
            operator = "-contains"
        elif operator == "-like":
            first = concatenated([text("*"), first, text("*" if name == "contains" else "")])
        test = conditions.compared(operator, subject, first, span)
        return (test,) if test else ()
    elif name == "resolvelinktarget":
        return either(paths.link_target(machine, each, node) for each in texts(subject))
    elif name == "getunresolvedproviderpathfrompspath":
        return paths.full(first)
    elif name == "throwterminatingerror":
        machine.state.is_live = False
    return machine.unknown(node)


def delete_items(machine: Machine, node: Node, items: Value, recursive: Value) -> None:
    for each in texts(items):
        if each.is_item or _may_be_item(each, recursive):
            _delete(machine, node, ".Delete", (each,), recursive)


def _may_be_item(owner: Text, first: Value) -> bool:
    """`.Delete($true)` on a parameter is a folder's. Without the flag, anything has a `Delete`."""
    part = sole(owner.parts)
    return bool(first and part and part.origin in FROM_OUTSIDE and not texts(first))


def kept(machine: Machine, items: Value, script: Node) -> Value:
    """The items that a filter block lets through, with what it has shown of them."""
    result: list[Atom] = []
    for item in flat(items):
        facts = conditions.truth(machine.run_inline(script, (item,)), machine.span(script)).yes
        result += passing(machine, item, facts)
    return either(result)


def passing(machine: Machine, item: Atom, facts: frozenset[Fact] | None) -> Value:
    if facts is None:
        return ()
    entry = entry_of(item.parts) if isinstance(item, Text) else None
    if entry is None or not isinstance(item, Text):
        machine.learn(
            fact for fact in facts if isinstance(item, Text) and fact.subject == item.parts
        )
        return (item,)
    known = narrowed(entry, item.parts, facts)
    if known == entry:
        known = replace(entry, facts=entry.facts | {Fact((), Is.SELECTED)})
    return (entry_text(known),)


def _static(machine: Machine, node: Node, owner: str, arguments: list[Value]) -> Value:
    first, span = arguments[0] if arguments else (), machine.span(node)
    match owner.rpartition(".")[2], node.text:
        case ("directory", "delete"):
            _delete(machine, node, "[IO.Directory]::Delete", first, either(*arguments[1:]))
        case ("file", "delete") | ("filesystem", "deletefile"):
            _delete(machine, node, "[IO.File]::Delete", first, ())
        case ("filesystem", "deletedirectory"):
            _delete(machine, node, "DeleteDirectory", first, text("always"))
        case ("directory", name) if listed := _LISTS.fullmatch(name):
            return _list(machine, node, listed[1], first, arguments[1:])
        case ("directory" | "file", "exists"):
            return (conditions.presence(first, span),)
        case ("file", "getattributes"):
            return either(paths.property_of(each, "attributes") for each in texts(first))
        case ("string", "isnullorempty" | "isnullorwhitespace"):
            return (conditions.truth(first, span).negated(),)
        case ("path", "combine" | "join"):
            return paths.joined(arguments, skips_empty=True)
        case ("path", "getfullpath"):
            return paths.full(first)
        case ("directoryinfo" | "fileinfo", "new") | ("directory", "createdirectory"):
            return paths.full(first, is_item=True)
        case ("path", "getdirectoryname"):
            return either(map(paths.parent, texts(first)))
        case ("path", "getfilename"):
            return either(map(paths.leaf, texts(first)))
        case ("path", "gettemppath"):
            return text(Unknown(Origin.SHARED_TEMP, "GetTempPath()"), "/")
        case (_, "gettempfilename" | "getrandomfilename" | "newguid" | "createtempsubdirectory"):
            return machine.unknown(node, Origin.FRESH)
        case ("environment", "getenvironmentvariable") if name := constant(first) or "":
            return environment(machine, node, name)
        case ("environment", "getfolderpath"):
            folder = (constant(first) or "").lower()
            return machine.unknown(node, _SPECIAL_FOLDERS.get(folder, Origin.COMPUTED))
        case ("environment", "exit"):
            machine.state.is_live = False
    return machine.unknown(node)


def _delete(machine: Machine, node: Node, name: str, operand: Value, recursive: Value) -> None:
    span = machine.span(node)
    removes = Removes.EMPTY_FOLDER if "Directory]" in name else Removes.FILE
    if recursive and conditions.truth(recursive, span).yes is not None:
        removes = Removes.TREE
    for each in texts(operand):
        target = Target(followed(machine, each, node).parts)
        deletion = Deletion(span, Language.POWERSHELL, name, removes, target)
        record(machine, deletion, follows_location=each.is_item)
        forget_link(machine, each.parts)


def followed(machine: Machine, path: Text, node: Node) -> Text:
    """`$entry.Target`, used as a path, is what the entry links to."""
    source = derived(path.parts)
    if source and source.what in conditions.LINK_PROPERTIES and entry_of(source.subject):
        return paths.link_target(machine, Text(source.subject), node)
    return path


def _list(machine: Machine, node: Node, what: str, folders: Value, options: list[Value]) -> Value:
    is_deep = any("alldirectories" in (constant(each) or "").lower() for each in options)
    # Whether .NET's own recursive listing enters links is not established, so none is claimed.
    name = re.findall(r"(?i)\b(?:get|enumerate)\w+", machine.spelling(node))[-1]
    walk = Traversal(machine.span(node), name, is_deep, frozenset({Link.MOUNT}))
    walk = paths.selecting(walk, [constant(each) for each in options[:1]])
    shape = {"files": [Is.FILE], "directories": [Is.FOLDER]}.get(what, [])
    facts = frozenset(Fact((), claim) for claim in shape)
    entries = (Entry(slashed(each.parts), walk, facts) for each in texts(folders))
    return either(paths.listing(machine, entry, None) for entry in entries)
