"""Finds an import that a fix can use, or the place for a new one."""

import ast
import re
import sys
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from rmfence.fixes.draft import Draft, Unfixable
from rmfence.fixes.python.module import Import, Module, bound_name, imported_path, imports_among

_LINE_END = re.compile(r"\r\n?|\n")
_SHEBANG_OR_CODING = re.compile(r"#!|[ \t\f]*#.*coding[:=]")


class NewImport(NamedTuple):
    path: str
    """The module, with leading dots for a relative import."""
    name: str
    also_as_script: bool = False
    """The file may be run directly as well as imported from its package."""

    def lines(self) -> list[str]:
        package, dot, last = self.path.rpartition(".")
        plain = f"import {last}" if last == self.name else f"import {last} as {self.name}"
        if not dot:
            return [plain]
        qualified = f"from {package if package.strip('.') else package + dot} {plain}"
        if self.also_as_script:
            return ["if __package__:", f"    {qualified}", "else:", f"    {plain}"]
        return [qualified]


def existing_import(module: Module, first_use: int, wanted: Callable[[str], bool]) -> str | None:
    """The spelling of a wanted module that is imported in time, by a name that nothing hides."""
    imports = list(imports_among(_with_both_branches(module.statements_before(first_use))))
    matching = [(st, alias) for st, alias in imports if wanted(imported_path(st, alias))]
    bound = Counter(bound_name(alias) for _, alias in matching)
    for _, alias in matching:
        if module.bindings[bound_name(alias)] == bound[bound_name(alias)]:
            return alias.asname or alias.name
    return None


def _with_both_branches(statements: list[ast.stmt]) -> list[ast.stmt]:
    """See through the `if __package__:` of an earlier fix."""
    flat: list[ast.stmt] = []
    for statement in statements:
        match statement:
            case ast.If(ast.Name("__package__"), [ast.ImportFrom() as one], [ast.Import() as two]):
                same = [*map(bound_name, one.names)] == [*map(bound_name, two.names)]
                flat += [one, two] if same else []
            case _:
                flat.append(statement)
    return flat


def add_import(
    draft: Draft, module: Module, new: NewImport, first_use: int, leaving: set[str]
) -> None:
    """`leaving` holds the names whose imports are about to be removed."""
    body = module.tree.body
    before = _statements_to_follow(module, new, first_use)
    lines = new.lines()
    if not before:
        _insert_lines(draft, module, _first_free_line(module), [*lines, ""])
        return
    last_line = before[-1].end_lineno or 0
    if body[len(before)].lineno > last_line:
        gap = [""] if _starts_a_group(module, before, new, leaving) else []
        _insert_lines(draft, module, last_line + 1, gap + lines)
    elif len(lines) == 1:
        start, _ = module.range(body[len(before)])
        draft.replace(start, start, f"{lines[0]}; ")
    else:
        raise Unfixable("the import needs lines of its own, and a `;` is in the way")


def _statements_to_follow(module: Module, new: NewImport, first_use: int) -> list[ast.stmt]:
    """Up to the end of the first group of imports, or of the group with a kindred import.

    Code above an import from the same package may be what puts that package on the path.
    """
    statements = module.statements_before(first_use)
    imports = list(imports_among(statements))
    if not imports:
        return statements[:1] if ast.get_docstring(module.tree, clean=False) is not None else []
    top = new.path.partition(".")[0]
    kindred = (st for st, alias in imports if imported_path(st, alias).partition(".")[0] == top)
    end = statements.index(next(kindred, imports[0][0])) + 1
    while end < len(statements) and isinstance(statements[end], Import):
        if _is_standard(new.path) and not _imports_standard(statements[end]):
            break
        end += 1
    return statements[:end]


def _starts_a_group(
    module: Module, before: list[ast.stmt], new: NewImport, leaving: set[str]
) -> bool:
    """Whether a blank line goes above, as between the standard library's imports and others."""
    for statement in reversed(before):
        if not isinstance(statement, Import):
            return statement is before[-1]
        if not leaving.issuperset(map(bound_name, statement.names)):
            return new.also_as_script or _imports_standard(statement) != _is_standard(new.path)
        if statement.col_offset == 0 and module.is_blank(statement.lineno - 1):
            break
    return False


def _is_standard(path: str) -> bool:
    return path.partition(".")[0] in sys.stdlib_module_names


def _imports_standard(statement: ast.stmt) -> bool:
    return all(_is_standard(imported_path(*found)) for found in imports_among([statement]))


def _first_free_line(module: Module) -> int:
    """Below the header, and above the comments that belong to the first statement."""
    text_of = module.source.line
    line = 1
    while text_of(line).strip()[:1] in ("", "#"):
        line += 1
    while line > 1 and text_of(line - 1).strip():
        if line <= 3 and _SHEBANG_OR_CODING.match(text_of(line - 1)):
            break
        line -= 1
    return line


def _insert_lines(draft: Draft, module: Module, before_line: int, lines: list[str]) -> None:
    offset = module.line_start(before_line)
    nearby = _LINE_END.search(module.text, module.line_start(max(before_line - 1, 1)))
    line_end = nearby[0] if nearby else "\n"
    draft.replace(offset, offset, "".join(line + line_end for line in lines))
