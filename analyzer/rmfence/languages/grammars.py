"""Loads tree-sitter's grammars."""

from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from types import ModuleType

from tree_sitter import Language


def load_grammar(package: str) -> Language:
    return Language((_binding_of(package) or import_module(package)).language())


def _binding_of(package: str) -> ModuleType | None:
    """The compiled part alone. The package around it spends 15 ms on files that we never read."""
    outer = PathFinder.find_spec(package)
    folders = outer.submodule_search_locations if outer else None
    spec = PathFinder.find_spec(f"{package}._binding", folders) if folders else None
    return module_from_spec(spec) if spec else None
