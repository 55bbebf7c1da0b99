"""Operators, literals and assignments."""

import re

from rmfence.languages.powershell import conditions, members, paths, variables
from rmfence.languages.powershell.machine import Machine, merged
from rmfence.languages.powershell.syntax import Kind, Node
from rmfence.languages.powershell.values import (
    NULL,
    Atom,
    Blank,
    Fact,
    Is,
    Items,
    Table,
    Test,
    Text,
    Value,
    both,
    common,
    concatenated,
    constant,
    either,
    flat,
    is_too_large,
    sole,
    text,
    texts,
)


def string(machine: Machine, node: Node) -> Value:
    return concatenated([machine.evaluate(piece) for piece in node.children])


def array(machine: Machine, node: Node) -> Value:
    values = [machine.evaluate(each) for each in node.children]
    if len(values) == 1 and all(isinstance(atom, Items) for atom in values[0]):
        return values[0]
    return (Items(tuple(values)),)


def table(machine: Machine, node: Node) -> Value:
    values = [machine.evaluate(each) for each in node.children]
    keys = [(constant(key) or "").lower() for key in values[::2]]
    return (Table(tuple(zip(keys, values[1::2], strict=True))),)


def index(machine: Machine, node: Node) -> Value:
    owner, key = map(machine.evaluate, node.children)
    name = (constant(key) or "").lower()
    found: list[Value] = []
    for atom in owner:
        if isinstance(atom, Items) and name.isdecimal() and len(name) < 9:
            found.append(either(*atom.members[int(name) :][:1]) or NULL)
        elif isinstance(atom, Items):
            found.append(flat((atom,)))
        elif isinstance(atom, Text) and (part := sole(atom.parts)) and part.name == "$args":
            found.append(text(part._replace(name=f"$args[{name}]")))
        elif name and not name.isdecimal():
            found.append(members.property_named(machine, (atom,), name, node))
        else:
            found.append(machine.unknown(node))
    return either(*found)


def cast(machine: Machine, node: Node) -> Value:
    value = machine.evaluate(node.children[0])
    if node.text in ("io.directoryinfo", "io.fileinfo"):
        return paths.full(value, is_item=True)
    if node.text in ("int", "long", "double", "datetime", "version") and constant(value) is None:
        return machine.unknown(node)
    return () if node.text == "void" else value


def unary(machine: Machine, node: Node) -> Value:
    value = machine.evaluate(node.children[0])
    if node.text in ("-not", "!"):
        return (conditions.truth(value, machine.span(node)).negated(),)
    return value if node.text in ("(", ",") else machine.unknown(node)


def binary(machine: Machine, node: Node) -> Value:
    if node.text in ("-and", "-or", "&&", "||"):
        return _short_circuit(machine, node)
    left, right = map(machine.evaluate, node.children)
    return _operate(machine, node, node.text, left, right)


def _operate(machine: Machine, node: Node, operator: str, left: Value, right: Value) -> Value:
    if operator == "+":
        return _sum(left, right)
    if operator == "??":
        return either(filter(None, map(_not_null, left)), right)
    if operator == "-f" and (pattern := constant(left)) is not None:
        listed = right[0].members if right and isinstance(right[0], Items) else (right,)
        pieces = re.split(r"\{(\d{1,3})[^}]*\}", pattern)
        return concatenated(
            either(*listed[int(piece) :][:1]) if at % 2 else text(piece)
            for at, piece in enumerate(pieces)
        )
    test = conditions.compared(operator, left or NULL, right, machine.span(node))
    return (test,) if test else machine.unknown(node)


def _not_null(atom: Atom) -> Atom | None:
    part = sole(atom.parts) if isinstance(atom, Text) else None
    if part is None:
        return atom
    return None if isinstance(part.tag, Blank) else Text((part._replace(can_be_empty=False),))


def _sum(left: Value, right: Value) -> Value:
    added = right[0].members if len(right) == 1 and isinstance(right[0], Items) else (right,)
    arrays = [Items((*atom.members, *added)[:64]) for atom in left if isinstance(atom, Items)]
    if len(arrays) > 4:
        arrays = [Items((flat(tuple(arrays)),))]
    tables = [
        Table(a.entries + b.entries)
        for a in left
        for b in right
        if isinstance(a, Table) and isinstance(b, Table)
    ]
    if any(each.is_item for each in texts(right)) and not arrays:
        return either((each for each in texts(left) if each.is_item), right)
    return either(arrays, tables) or concatenated([left, right])


def _short_circuit(machine: Machine, node: Node) -> Value:
    left, right = node.children
    value = machine.evaluate(left)
    first = conditions.truth(value, machine.span(left))
    is_chain = node.text in ("&&", "||")
    if is_chain:
        label = machine.state.location.astray
        has_moved = label and machine.state.location.change is left
        first = (
            Test(frozenset({Fact((), Is.REACHED, label.span)})) if label and has_moved else Test()
        )
    is_and = node.text in ("-and", "&&")
    first = first if is_and else first.negated()
    skipped = machine.state.given(first.no)
    machine.state = machine.state.given(first.yes)
    other = machine.evaluate(right) if machine.state.is_live else ()
    machine.state = merged([skipped, machine.state])
    if is_chain:
        return either(value, other)
    second = conditions.truth(other, machine.span(right))
    second = second if is_and else second.negated()
    result = Test(both(first.yes, second.yes), common([first.no, both(first.yes, second.no)]))
    return (result if is_and else result.negated(),)


def assignment(machine: Machine, node: Node) -> Value:
    place, source = node.children
    value = machine.evaluate(source) or machine.unknown(source)
    while place.kind is Kind.CAST:
        place = place.children[0]
    if node.text != "=":
        value = _operate(machine, node, node.text[:-1], machine.evaluate(place), value)
        value = machine.unknown(node) if is_too_large(value) else value
    if place.kind is Kind.VARIABLE:
        variables.assign(machine, place.text, value)
    elif place.kind is Kind.ARRAY:
        for each in place.children:
            variables.assign(machine, each.text, machine.unknown(each))
    elif place.kind in (Kind.MEMBER, Kind.INDEX) and place.children[0].kind is Kind.VARIABLE:
        key = place.text or (constant(machine.evaluate(place.children[-1])) or "").lower()
        name = variables.plain_name(place.children[0].text)
        if name in machine.state.variables:
            machine.state.variables[name] = tuple(
                Table(tuple({**dict(a.entries), key: value}.items())) if isinstance(a, Table) else a
                for a in machine.state.variables[name]
            )
    return value
