"""Finds the project's other modules by their import names, without importing them."""

import os
import sys
from itertools import pairwise

from rmfence.languages.context import Context
from rmfence.languages.python.modules import Module
from rmfence.model.source import Language, Source

_PROJECT_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", ".git")
_MOST_TREES_KEPT = 40
_FILES_BETWEEN_RELEASES = 25


class Project:
    def __init__(self, context: Context) -> None:
        self.context = context
        self._listings: dict[str, frozenset[str]] = {}
        self._files_since_release = 0
        self._roots: dict[str, list[str]] = {}
        self._modules: dict[str, Module | None] = {}

    def module(self, path: str) -> Module | None:
        if path not in self._modules:
            source = self.context.read(path, Language.PYTHON)
            self._modules[path] = Module(source) if source else None
        return self._modules[path]

    def adopt(self, source: Source) -> Module:
        """The module for a file being checked, which other files may already have imported."""
        loaded = self._modules.get(source.path)
        is_same = loaded is not None and loaded.source.text == source.text
        return loaded if loaded and is_same else Module(source)

    def peek(self, path: str) -> Module | None:
        """The module, if it is already loaded."""
        return self._modules.get(path)

    def release_memory(self) -> None:
        """Syntax trees are large. Call this between files, never during one."""
        self._files_since_release += 1
        if self._files_since_release < _FILES_BETWEEN_RELEASES:
            return
        self._files_since_release = 0
        parsed = [path for path, module in self._modules.items() if module and module.is_parsed]
        for path in parsed[:-_MOST_TREES_KEPT]:
            del self._modules[path]

    def locate(self, importer: str, dotted: str) -> tuple[str, list[str]] | None:
        """The file that holds a dotted name, and the names left to look up inside it."""
        names = [name for name in dotted.split(".") if name]
        folder = os.path.dirname(importer)
        if level := len(dotted) - len(dotted.lstrip(".")):
            for _ in range(level - 1):
                folder = os.path.dirname(folder)
            return self._descend(folder, names, self._package_file(folder))
        if not names or names[0] in sys.stdlib_module_names:
            return None
        for root in self._roots_for(folder):
            if found := self._descend(root, names, None):
                return found
        return None

    def helper_function(self, importer: str, dotted: str) -> str | None:
        """`walk` for a name that means the helper's `walk`."""
        module, _, function = dotted.rpartition(".")
        if module in ("rmfence.safe_delete", self.context.options.helper):
            return function
        if not module.endswith("safe_delete"):
            return None
        found = self.locate(importer, dotted)
        # A fix is checked before its copy of the helper is written.
        if found is None or found[1] != [function]:
            return function
        loaded = self.module(found[0])
        return function if loaded and loaded.is_helper_copy else None

    def _descend(
        self, folder: str, names: list[str], package: str | None
    ) -> tuple[str, list[str]] | None:
        for index, name in enumerate(names):
            listing = self._listing(folder)
            inner = folder + os.sep + name
            inner_package = self._package_file(inner) if name in listing else None
            if inner_package is None and f"{name}.py" in listing:
                return f"{inner}.py", names[index + 1 :]
            if name not in listing or not self._listing(inner):
                return (package, names[index:]) if package else None
            folder, package = inner, inner_package
        return (package, []) if package else None

    def _package_file(self, folder: str) -> str | None:
        is_package = "__init__.py" in self._listing(folder)
        return os.path.join(folder, "__init__.py") if is_package else None

    def _listing(self, folder: str) -> frozenset[str]:
        if folder not in self._listings:
            try:
                self._listings[folder] = frozenset(os.listdir(folder))
            except (OSError, ValueError):
                self._listings[folder] = frozenset()
        return self._listings[folder]

    def _roots_for(self, folder: str) -> list[str]:
        """Where absolute imports are looked for: above the package, then in the project's root."""
        if folder not in self._roots:
            ancestors = [folder]
            while (parent := os.path.dirname(ancestors[-1])) != ancestors[-1]:
                ancestors.append(parent)
            roots = [
                above
                for inner, above in pairwise(ancestors)
                if self._package_file(inner) and not self._package_file(above)
            ]
            roots.insert(len(roots) if self._package_file(folder) else 0, folder)
            for above in ancestors:
                if not self._listing(above).isdisjoint(_PROJECT_MARKERS):
                    roots += [above, os.path.join(above, "src")]
                    break
            self._roots[folder] = list(dict.fromkeys(roots))
        return self._roots[folder]
