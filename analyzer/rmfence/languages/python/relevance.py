"""Works out from a file's text and imports whether it can lead to a deletion.

Most files cannot, and are never parsed.
"""

import re
from collections.abc import Iterator

from rmfence.languages.context import Context
from rmfence.languages.python.modules import Module
from rmfence.languages.python.parsing import Unparsable
from rmfence.languages.python.project import Project
from rmfence.languages.python.reach import Reach
from rmfence.languages.python.telltales import command_words_in

MOST_HOPS = 3
"""How many imports away a deleting function is still seen."""

_DELETERS = ("rmtree", "unlink", "rmdir", "removedirs", "remove_tree", "send2trash", "safe_delete")
_QUALIFIED_DELETERS = ("os.remove", "shutil.move")
_RENAMED_MODULE = re.compile(
    r"(?:os|shutil)(?: +as |\s*[,)\n]|\s+import\s+(?:\*|\(|[^\n]*(?:move\b|\\)))"
)
_RENAMES = ("os.rename", "os.renames", "os.replace")
# With one argument: `str.replace` takes two.
_RENAMING_METHOD = re.compile(r"\.(rename|replace|move|move_into)\((?:[^,()=]|\([^()]*\))+\)")
_WALKS = ("walk(", "glob(", "listdir(", "scandir(", "iterdir(")
_IMPORT = re.compile(r"import[ \t(]")
_FROM = re.compile(r"(?:^|[:;])\s*(?:lazy\s+)?(?:from\s*([.\w]+)\s*)?$")
_IMPORTED = re.compile(r"\s*\(([^)]*)\)|((?:\\\r?\n|[^\n#;])*)")
_COMMENT_OR_ALIAS = re.compile(r"#.*|\sas\s+\w+")


def primitives_in(text: str) -> set[str]:
    """The words by which this text may name a deleting call of the standard library."""
    words = {word for word in _DELETERS + _QUALIFIED_DELETERS if word in text}
    words |= command_words_in(text)
    if "move" in text and _renames_module(text):
        words |= {"remove", "move"}
    if "TemporaryDirectory" in text and "mount" in text:
        words.add("TemporaryDirectory")
    if "safe_delete" in words:
        words.add("remove")
    # A rename matters only for the results of a traversal.
    if any(walk in text for walk in _WALKS):
        words.update(word for word in _RENAMES if word in text)
        words.update(_RENAMING_METHOD.findall(text))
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
        self.whole_program = context.listener is not None
        """In a review, all that a script can reach counts, whatever it passes."""
        self._own_deleters = [
            name.rpartition(".")[2] for name in context.options.deleting_functions
        ]
        self._imports: dict[str, list[tuple[str, list[str]]]] = {}
        self._primitives: dict[str, set[str]] = {}
        self._exports: dict[tuple[str, int], dict[str, frozenset[str]]] = {}

    def seeds(self, module: Module, hops: int = MOST_HOPS) -> set[str]:
        """The words in a module that name a deleter of the library or of another module."""
        text = module.source.text
        if module is not self.project.peek(module.path):
            primitives, imports = primitives_in(text), self.located_imports(module)
        else:
            primitives, imports = self._remembered(module)
        words = set(primitives)
        words.update(word for word in self._own_deleters if word in text)
        if self.whole_program:
            words.update(word for word in ("subprocess", "system", "popen") if word in text)
        for path, names in imports if hops else ():
            exports = self._exports_of(path, hops - 1)
            for name in names[:1] if names and names != ["*"] else exports:
                if name in exports and name in text:
                    words.update(word for word in exports[name] if word in text)
        return words

    def _remembered(self, module: Module) -> tuple[set[str], list[tuple[str, list[str]]]]:
        if module.path not in self._imports:
            self._primitives[module.path] = primitives_in(module.source.text)
            self._imports[module.path] = self.located_imports(module)
        return self._primitives[module.path], self._imports[module.path]

    def located_imports(self, module: Module) -> list[tuple[str, list[str]]]:
        names = dict.fromkeys(imported_names(module.source.text))
        located = (self.project.locate(module.path, dotted) for dotted in names)
        return [found for found in located if found and found[0] != module.path]

    def _exports_of(self, path: str, hops: int) -> dict[str, frozenset[str]]:
        """Each global that may delete what it is given, with the words that reach the delete."""
        if (path, hops) not in self._exports:
            module = self.project.module(path)
            seeds = self.seeds(module, hops) if module else set()
            try:
                exports = (
                    Reach(module, seeds, self.whole_program).exports() if module and seeds else {}
                )
            except Unparsable:
                exports = {}
            self._exports[path, hops] = exports
        return self._exports[path, hops]
