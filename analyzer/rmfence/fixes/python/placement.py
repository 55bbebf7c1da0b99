"""Where a file's copy of the helper goes, and the import that reaches it however the file runs."""

import ast
import os
import re
import sys
from collections.abc import Iterator
from itertools import chain, count

from rmfence.fixes.draft import Unfixable
from rmfence.fixes.python.adding_imports import NewImport
from rmfence.fixes.python.module import Module, imported_path, imports_among
from rmfence.helper_copy import helper_bytes, is_helper_copy
from rmfence.model.source import Language
from rmfence.sources.reading import read_source

_INSTALLED = "rmfence.safe_delete"
_MODULE_SUFFIXES = frozenset({"", ".py", ".pyc", ".pyd", ".pyi", ".pyw", ".so"})
_PROJECT_FILES = ("pyproject.toml", "setup.cfg", ".git")
_ACTIONS = (ast.For, ast.While, ast.With)


class HelperPlacement:
    def __init__(self, path: str, setting: str | None, new_files: dict[str, bytes]) -> None:
        """`new_files` holds the copies planned so far, and `arrange` adds to it."""
        # Python puts a linked script's real folder on the path.
        self.path = os.path.realpath(path) if os.path.islink(path) else path
        self.folder = os.path.dirname(self.path)
        self.setting = setting
        self.new_files = new_files
        self.packages = _packages_around(self.folder)

    def is_helper(self, imported: str) -> bool:
        """Whether an import, as `imported_path` spells it, is of the helper."""
        if self.setting is not None:
            return imported == self.setting
        names = imported.lstrip(".")
        if level := len(imported) - len(names):
            roots = [os.path.normpath(os.path.join(self.folder, *[os.pardir] * (level - 1)))]
        else:
            roots = [self.folder, *map(os.path.dirname, self.packages[-1:])]
        if imported == "safe_delete" and not _has_module(self.folder, imported):
            return True  # The script finds it elsewhere on its path.
        files = (os.path.join(root, *names.split(".")) + ".py" for root in roots)
        return imported == _INSTALLED or any(map(self._is_copy, files))

    def arrange(self, module: Module, first_use: int, name: str) -> NewImport:
        """The import that binds the helper to `name`. Plans a copy if there is none to use."""
        if self.setting is not None:
            return NewImport(self.setting, name)
        early = imports_among(module.statements_before(first_use))
        imported = {imported_path(*found).partition(".")[0] for found in early}
        top = self.packages[-1] if self.packages else self.folder
        top_name = os.path.basename(top)
        is_own = top_name in imported and top_name not in sys.stdlib_module_names
        # What the file imports already shows how it is run.
        only_in_package = "" in imported or os.path.basename(self.path) == "__init__.py"
        if self.packages and is_own and not only_in_package:
            return NewImport(f"{top_name}.{self._copy_in(top, module)}", name)
        if only_in_package or (self.packages and not self._may_run_alone(module, first_use)):
            dots = "." * max(len(self.packages), 1)
            return NewImport(dots + self._copy_in(top, module), name)
        stem = self._copy_in(self.folder, module)
        if self.packages or is_own or self._may_be_in_namespace_package():
            return NewImport(f".{stem}", name, also_as_script=True)
        return NewImport(stem, name)

    def _may_run_alone(self, module: Module, first_use: int) -> bool:
        """Whether a package's module may also be run, or imported, with its folder on the path."""
        if module.text.startswith("#!") or "__main__" in module.text + os.path.basename(self.path):
            return True
        running = module.tree.body[len(module.statements_before(first_use))]
        if not isinstance(running, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            return True
        stem = re.escape(os.path.splitext(os.path.basename(self.path))[0])
        by_bare_name = re.compile(rf"^\s*(from +|import +(.*, *)?){stem}\b", re.MULTILINE)
        return _acts(module.tree.body) or any(map(by_bare_name.search, _texts_in(self.folder)))

    def _may_be_in_namespace_package(self) -> bool:
        is_main = os.path.basename(self.path) == "__main__.py"
        return is_main or _is_package(os.path.dirname(self.folder))

    def _copy_in(self, folder: str, module: Module) -> str:
        """The module name of a copy in the folder: one that is there, or a new one."""
        numbered = (f"_{number}_safe_delete" for number in count(2))
        stems = chain(("safe_delete", "_safe_delete"), numbered)
        while True:
            stem = next(stems)
            path = os.path.join(folder, f"{stem}.py")
            if self._is_copy(path):
                return stem
            if not _is_taken(stem, folder, module):
                self.new_files[path] = helper_bytes()
                return stem

    def _is_copy(self, path: str) -> bool:
        return path in self.new_files or is_helper_copy(_read(path))


def _is_taken(stem: str, folder: str, module: Module) -> bool:
    """Whether a new module of that name would replace, hide or be hidden by something else."""
    if _has_module(folder, stem):
        return True
    imports = imports_among([node for node in module.parents if isinstance(node, ast.stmt)])
    if any(imported_path(*found).partition(".")[0] == stem for found in imports):
        return True
    # Importing a submodule overwrites the package's attribute of the same name.
    package = _read(os.path.join(folder, "__init__.py"))
    if re.search(r"import\s*\*", package):
        defined = re.compile(rf"^((def|class) +{stem}\b|{stem} *[:=])", re.MULTILINE)
        if any(map(defined.search, _texts_in(folder))):
            return True
    return re.search(rf"\b{stem}\b", package) is not None


def _has_module(folder: str, stem: str) -> bool:
    """In any case of letters, as the project may be checked out where case is ignored."""
    try:
        entries = os.listdir(folder)
    except OSError as error:
        raise Unfixable(f"{folder} cannot be listed: {error.strerror}") from None
    return any(
        entry.partition(".")[0] == stem and os.path.splitext(entry)[1] in _MODULE_SUFFIXES
        for entry in map(str.lower, entries)
    )


def _packages_around(folder: str) -> list[str]:
    """The packages that hold a folder's modules, innermost first."""
    packages: list[str] = []
    while _is_package(folder) and not (packages and _is_import_root(folder)):
        packages.append(folder)
        folder = os.path.dirname(folder)
    return packages


def _is_package(folder: str) -> bool:
    has_init = os.path.isfile(os.path.join(folder, "__init__.py"))
    return has_init and os.path.basename(folder) != ""


def _is_import_root(folder: str) -> bool:
    """A stray `__init__.py` here does not make the packages below it subpackages."""
    name = os.path.basename(folder)
    is_project = any(os.path.lexists(os.path.join(folder, it)) for it in _PROJECT_FILES)
    return is_project or name == "src" or not name.isidentifier()


def _acts(statements: list[ast.stmt]) -> bool:
    """Whether top-level code does something, beyond defining names."""
    for statement in statements:
        match statement:
            case ast.Expr(ast.Call()):
                return True
            case ast.If(body=body, orelse=orelse) | ast.Try(body=body, orelse=orelse):
                if _acts(body + orelse):
                    return True
    return any(isinstance(statement, _ACTIONS) for statement in statements)


def _texts_in(folder: str) -> Iterator[str]:
    from glob import glob

    return (_read(os.path.join(folder, name)) for name in glob("*.py", root_dir=folder))


def _read(path: str) -> str:
    """A file's text, or nothing where it is not a plain file that can be read."""
    source = read_source(path, Language.PYTHON)
    return source.text if source else ""
