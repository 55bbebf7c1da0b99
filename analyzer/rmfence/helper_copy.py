"""The helper's text, and how to tell a copy of it from a file that only has its name."""

import ast
import os
from functools import cache

# The `digest` of each released helper but the current one, with the release that it came in.
_EARLIER_RELEASES: dict[str, str] = {}
_MARKERS = ("UnsafeDeletionError", "def is_link_like", "def rmtree")
# Spelling (`u""`) and comments are not behaviour.
_IGNORED_FIELDS = frozenset({"kind", "type_comment", "type_ignores"})


@cache
def helper_bytes() -> bytes:
    with open(os.path.join(os.path.dirname(__file__), "safe_delete.py"), "rb") as file:
        return file.read()


def is_helper_copy(text: str) -> bool:
    """Whether the text does just what a released helper does, however it is laid out."""
    if not all(marker in text for marker in _MARKERS):
        return False
    from rmfence.languages.python.parsing import Unparsable

    current = helper_bytes().decode()
    if text.replace("\r\n", "\n") == current.replace("\r\n", "\n"):
        return True
    try:
        found = digest(text.removeprefix("\ufeff"))
    except (Unparsable, RecursionError):
        return False
    return found in _EARLIER_RELEASES or found == digest(current)


@cache
def digest(text: str) -> str:
    """A hash of the code without its layout, comments, docstrings or order of imports.

    Unlike `ast.dump`, it leaves out empty fields, which differ between versions of Python.
    """
    import hashlib

    from rmfence.languages.python.parsing import parse

    return hashlib.sha256(_canonical(parse(text)).encode()).hexdigest()


def _canonical(value: object) -> str:
    if isinstance(value, list):
        return _canonical_list(value)
    if not isinstance(value, ast.AST):
        return ascii(value)
    fields = [
        f"{name}={_canonical(field)}"
        for name, field in sorted(ast.iter_fields(value))
        if name not in _IGNORED_FIELDS and field not in (None, [])
    ]
    return f"{type(value).__name__}({','.join(fields)})"


def _canonical_list(items: list[object]) -> str:
    done: list[str] = []
    imports: list[str] = []
    for item in items:
        match item:
            case ast.Expr(ast.Constant(str())):
                pass
            case ast.Import(names):
                imports += map(_canonical, names)
            case ast.ImportFrom(module, names, level):
                imports += (f"{level}:{module}:{_canonical(name)}" for name in names)
            case _:
                done += [*sorted(imports), _canonical(item)]
                imports = []
    return f"[{','.join([*done, *sorted(imports)])}]"
