"""Works out, mostly from text, which functions can lead to a deletion.

Most files and functions cannot, and are never interpreted.
"""

import ast
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator

from rmfence.languages.context import Context
from rmfence.languages.python.modules import Function, FunctionNode, Module, bound_names
from rmfence.languages.python.parsing import Unparsable
from rmfence.languages.python.project import Project
from rmfence.languages.python.values import last_name

MOST_HOPS = 3
"""How many imports away a deleting function is still seen."""

_DELETERS = ("rmtree", "unlink", "rmdir", "removedirs", "remove_tree", "send2trash", "safe_delete")
_QUALIFIED_DELETERS = ("os.remove", "shutil.move")
_RENAMED_MODULE = re.compile(
    r"(?:os|shutil)(?: +as |\s*[,)\n]|\s+import\s+(?:\*|\(|[^\n]*(?:move\b|\\)))"
)
_RENAMES = ("rename", "renames", "replace", "move", "move_into")
_WALKS = ("walk(", "glob(", "listdir(", "scandir(", "iterdir(")
_SIDE_EFFECTS = ("chdir", "symlink", "symlink_to", "CreateJunction")
_IMPORT = re.compile(r"import[ \t(]")
_FROM = re.compile(r"(?:^|[:;])\s*(?:lazy\s+)?(?:from\s*([.\w]+)\s*)?$")
_IMPORTED = re.compile(r"\s*\(([^)]*)\)|((?:\\\r?\n|[^\n#;])*)")
_COMMENT_OR_ALIAS = re.compile(r"#.*|\sas\s+\w+")


def primitives_in(text: str) -> set[str]:
    """The words by which this text may name a deleting call of the standard library."""
    words = {word for word in _DELETERS + _QUALIFIED_DELETERS if word in text}
    if "move" in text and _renames_module(text):
        words |= {"remove", "move"}
    if "safe_delete" in words:
        words.add("remove")
    # A rename matters only for the results of a traversal.
    if any(walk in text for walk in _WALKS):
        words.update(word for word in _RENAMES if f".{word}(" in text)
    return words


def _renames_module(text: str) -> bool:
    """Whether `os.remove` or `shutil.move` may go by another spelling."""
    for match in _RENAMED_MODULE.finditer(text):
        start = match.start()
        if start and (text[start - 1].isalnum() or text[start - 1] in "_."):
            continue
        is_value = match[0][-1] in ",)\n" and "import" not in match[0]
        if not is_value or text[max(0, start - 8) : start].rstrip().endswith(("getattr(", "=")):
            return True
    return False


def imported_names(text: str) -> Iterator[str]:
    """The dotted name of everything that the text appears to import."""
    for match in _IMPORT.finditer(text):
        start = match.start()
        head = _FROM.search(text[text.rfind("\n", 0, start) + 1 : start])
        names = head and _IMPORTED.match(text, start + len("import"))
        if not head or not names:
            continue
        package = head[1] or ""
        prefix = package if package.endswith(".") or not package else f"{package}."
        for name in re.findall(r"[\w.]+|\*", _COMMENT_OR_ALIAS.sub("", names[1] or names[2] or "")):
            yield prefix + name


class Relevance:
    def __init__(self, context: Context) -> None:
        self.project = context.keep(Project)
        self._imports: dict[str, list[tuple[str, list[str]]]] = {}
        self._primitives: dict[str, set[str]] = {}
        self._exports: dict[tuple[str, int], dict[str, frozenset[str]]] = {}

    def seeds(self, module: Module, hops: int = MOST_HOPS) -> set[str]:
        """The words in a module that name a deleter of the library or of another module."""
        text = module.source.text
        if module is not self.project.peek(module.path):
            primitives, imports = primitives_in(text), self._located_imports(module)
        else:
            primitives, imports = self._remembered(module)
        words = set(primitives)
        for path, names in imports if hops else ():
            exports = self._exports_of(path, hops - 1)
            for name in names[:1] if names and names != ["*"] else exports:
                if name in exports and name in text:
                    words.update(word for word in exports[name] if word in text)
        return words

    def _remembered(self, module: Module) -> tuple[set[str], list[tuple[str, list[str]]]]:
        if module.path not in self._imports:
            self._primitives[module.path] = primitives_in(module.source.text)
            self._imports[module.path] = self._located_imports(module)
        return self._primitives[module.path], self._imports[module.path]

    def _located_imports(self, module: Module) -> list[tuple[str, list[str]]]:
        names = dict.fromkeys(imported_names(module.source.text))
        located = (self.project.locate(module.path, dotted) for dotted in names)
        return [found for found in located if found and found[0] != module.path]

    def _exports_of(self, path: str, hops: int) -> dict[str, frozenset[str]]:
        """Each global that may delete what it is given, with the words that reach the delete."""
        if (path, hops) not in self._exports:
            module = self.project.module(path)
            seeds = self.seeds(module, hops) if module else set()
            try:
                exports = _exports(module, seeds) if module and seeds else {}
            except Unparsable:
                exports = {}
            self._exports[path, hops] = exports
        return self._exports[path, hops]


class Reach:
    """The names in one module that lead to a deletion, and the functions that use them."""

    def __init__(self, module: Module, seeds: Iterable[str]) -> None:
        self._module = module
        self._seeds = set(seeds)
        self._units = _units(module)
        self._starts = [module.offsets(unit)[0] for unit, _ in self._units]
        self.names, reached = self._closure(self._seeds)
        self.functions = [function for _, function in reached if function]
        self.at_top_level = any(
            function is None and not isinstance(unit, ast.Import | ast.ImportFrom)
            for unit, function in reached
        )
        self.with_side_effects = self._closure(set(_SIDE_EFFECTS))[0]
        """The names that change the current folder or make links."""

    def is_mentioned_in(self, text: str) -> bool:
        return not self.names.isdisjoint(re.findall(r"\w+", text))

    def _closure(self, seeds: set[str]) -> tuple[set[str], list[tuple[ast.stmt, Function | None]]]:
        names = {seed.rpartition(".")[2] for seed in seeds}
        pending, searched = set(seeds), set(seeds)
        reached: set[int] = set()
        while pending:
            for index in set(self._mentions(pending.pop())) - reached:
                reached.add(index)
                given = self._names_given_by(*self._units[index])
                names |= given
                pending |= given - searched
                searched |= given
        return names, [self._units[index] for index in sorted(reached)]

    def _mentions(self, word: str) -> Iterator[int]:
        text = self._module.source.text
        start = text.find(word)
        while start >= 0:
            end = start + len(word)
            is_whole = not _is_word(text[start - 1 : start]) and not _is_word(text[end : end + 1])
            index = bisect_right(self._starts, start) - 1
            if is_whole and index >= 0 and start < self._module.offsets(self._units[index][0])[1]:
                yield index
            start = text.find(word, end)

    def _names_given_by(self, unit: ast.stmt, function: Function | None) -> set[str]:
        if isinstance(unit, ast.Import | ast.ImportFrom):
            return {a.asname for a in unit.names if a.asname and a.name in self._seeds}
        if function is None:
            return set(bound_names(unit))
        names = set(re.findall(r"self\.(\w+) *= *[\w.]*(?:remove|unlink|rmtree)\b", function.text))
        is_implicit = function.owner and function.name.startswith("__")
        return names | {function.owner.name if function.owner and is_implicit else function.name}


def _is_word(character: str) -> bool:
    return character.isalnum() or character == "_"


def _units(module: Module) -> list[tuple[ast.stmt, Function | None]]:
    """Functions, methods and the other statements outside them, in order and not overlapping."""
    units: list[tuple[ast.stmt, Function | None]] = []
    for binding in module.statements:
        statement = binding.statement
        if isinstance(statement, ast.ClassDef):
            own = (each.statement for each in module.class_(statement).statements)
            units += [(each, None) for each in own if isinstance(each, ast.Assign | ast.AnnAssign)]
        elif isinstance(statement, ast.If):
            units.append((ast.copy_location(ast.Expr(statement.test), statement.test), None))
        elif not isinstance(statement, FunctionNode):
            units.append((statement, None))
    units += [(f.node, f) for f in module.functions if isinstance(f.node, FunctionNode)]
    return sorted(units, key=lambda unit: (unit[0].lineno, unit[0].col_offset))


def _exports(module: Module, seeds: set[str]) -> dict[str, frozenset[str]]:
    reach = Reach(module, seeds)
    exports: dict[str, frozenset[str]] = {}
    for function in reach.functions:
        if not _deletes_an_argument(function, reach.names):
            continue
        name = function.owner.name if function.owner else function.name
        word = name if function.name.startswith("__") else function.name
        exports[name] = exports.get(name, frozenset()) | {word}
    for name, bindings in module.bindings.items():
        is_definition = isinstance(bindings[0].statement, FunctionNode | ast.ClassDef)
        if name in reach.names and not is_definition:
            exports[name] = frozenset({name})
    return exports


def _deletes_an_argument(function: Function, deleters: set[str]) -> bool:
    """Whether, going by names alone, a parameter can flow into a deleting call."""
    arguments = function.node.args
    given = [*function.parameters, arguments.vararg, arguments.kwarg]
    tainted = {parameter.arg for parameter in given if parameter}
    flows: list[tuple[set[str], set[str]]] = []
    deleted: set[str] = set()
    for node in ast.walk(function.node):
        match node:
            case ast.Call(func=callee, args=args, keywords=keywords):
                if deleters.intersection(map(last_name, [callee, *args])):
                    is_own_method = last_name(getattr(callee, "value", callee)) == "self"
                    deleted |= _names_in([*args, *keywords] if is_own_method else [node])
                elif isinstance(callee, ast.Attribute) and args:
                    flows.append((_names_in([callee.value]) - {"self"}, _names_in(args)))
            case ast.Assign(targets=targets, value=value):
                flows.append((_names_in(targets), _names_in([value])))
            case ast.For(target=target, iter=value) | ast.comprehension(target=target, iter=value):
                flows.append((_names_in([target]), _names_in([value])))
            case (
                ast.AnnAssign(target=target, value=ast.expr() as value)
                | ast.AugAssign(target=target, value=value)
                | ast.NamedExpr(target=target, value=value)
                | ast.withitem(optional_vars=ast.expr() as target, context_expr=value)
            ):
                flows.append((_names_in([target]), _names_in([value])))
    while more := [into for into, out_of in flows if out_of & tainted and not into <= tainted]:
        tainted.update(*more)
    return not tainted.isdisjoint(deleted)


def _names_in(nodes: Iterable[ast.AST]) -> set[str]:
    return {leaf.id for node in nodes for leaf in ast.walk(node) if isinstance(leaf, ast.Name)}
