"""Which variables of a function can flow into a call, going by names and ignoring order."""

import ast
from collections.abc import Iterable

from rmfence.languages.python.values import last_name

ANY_ARGUMENT = "*"
_ADDERS = frozenset({"append", "appendleft", "add", "extend", "update", "insert", "put"})


class Flows:
    def __init__(self, function: ast.AST) -> None:
        self.parameters: set[str] = set()
        self._sources: dict[str, list[ast.AST]] = {}
        self._calls: list[ast.Call] = []
        for node in ast.walk(function):
            match node:
                case ast.Name() | ast.Attribute() | ast.Load() | ast.Constant():
                    pass
                case ast.Call(func=callee, args=args):
                    self._calls.append(node)
                    if isinstance(callee, ast.Attribute) and callee.attr in _ADDERS:
                        self._add([callee.value], args)
                case ast.arg(arg=name):
                    self.parameters.add(name)
                case ast.Assign(targets=targets, value=value):
                    self._add(targets, [value])
                case (
                    ast.For(target=target, iter=value)
                    | ast.AsyncFor(target=target, iter=value)
                    | ast.comprehension(target=target, iter=value)
                    | ast.AnnAssign(target=target, value=ast.expr() as value)
                    | ast.AugAssign(target=target, value=value)
                    | ast.NamedExpr(target=target, value=value)
                    | ast.withitem(optional_vars=ast.expr() as target, context_expr=value)
                ):
                    self._add([target], [value])

    def _add(self, targets: Iterable[ast.expr], values: Iterable[ast.expr]) -> None:
        for target in targets:
            while isinstance(target, ast.Attribute | ast.Subscript | ast.Starred):
                target = target.value
            if isinstance(target, ast.Name):
                self._sources.setdefault(target.id, []).extend(values)
            else:
                self._add(getattr(target, "elts", ()), values)

    def into_calls_of(self, callees: set[str], only: dict[str, set[int | str]]) -> set[str]:
        """The variables that can reach a call of these names, or one that is passed them.

        Of a callee named in `only`, just those arguments count.
        """
        pending: list[ast.AST] = []
        for call in self._calls:
            given = [*call.args, *(keyword.value for keyword in call.keywords)]
            name = last_name(call.func)
            if name in callees:
                pending += _arguments(call, only.get(name, {ANY_ARGUMENT, -1}))
            elif not callees.isdisjoint(map(last_name, given)):
                pending += given
        found: set[str] = set()
        while pending:
            for node in ast.walk(pending.pop()):
                if isinstance(node, ast.Name) and node.id not in found:
                    found.add(node.id)
                    pending += self._sources.get(node.id, ())
        return found


def _arguments(call: ast.Call, wanted: set[int | str]) -> list[ast.expr]:
    """A method that deletes its own object's fields is read by itself, so `self` is left out."""
    receiver = getattr(call.func, "value", None)
    found = [receiver] if receiver and -1 in wanted and last_name(receiver) != "self" else []
    given = [*enumerate(call.args), *((keyword.arg, keyword.value) for keyword in call.keywords)]
    return found + [value for key, value in given if key in wanted or ANY_ARGUMENT in wanted]
