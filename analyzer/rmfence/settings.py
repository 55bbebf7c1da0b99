"""Settings from `rmfence.toml`, or from `[tool.rmfence]` in `pyproject.toml`."""

import os
import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, Generic, NamedTuple, TypeVar

from rmfence.languages.context import Options
from rmfence.model.finding import Severity
from rmfence.rules import RULES
from rmfence.rules.rmf900_not_analysed import RULE as NOT_ANALYSED
from rmfence.rules.rule import Rule
from rmfence.sources.decoding import decode
from rmfence.sources.discovery import ancestors
from rmfence.sources.ignoring import Patterns
from rmfence.sources.reading import UnreadableError, read_bytes

T = TypeVar("T")
Version = tuple[int, int]


class SettingsError(Exception):
    """The message says what is wrong and where."""


class Settings(NamedTuple):
    select: tuple[str, ...] | None = None
    """Codes or prefixes. None means the rules that are on by default."""
    extend_select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    exclude: Patterns | None = None
    helper: str | None = None
    target_version: Version | None = None
    """The oldest Python that the checked code runs on."""
    review_max_files: int = 100
    """How many files of value a tree delete may take before a review asks."""
    per_file_ignores: tuple[tuple[Patterns, tuple[str, ...]], ...] = ()
    severities: tuple[tuple[str, Severity], ...] = ()
    protected: tuple[str, ...] = ()
    """Absolute paths."""
    guard_functions: tuple[str, ...] = ()
    deleting_functions: tuple[str, ...] = ()
    require_manifest: bool = False
    baseline: str | None = None
    folder: str = ""
    """Where the settings file lies."""

    @property
    def options(self) -> Options:
        return Options(
            self.target_version, self.helper, self.guard_functions, self.deleting_functions
        )

    def ignored_in(self, file: str) -> tuple[str, ...]:
        matching = (
            codes for files, codes in self.per_file_ignores if files.covers(file, is_folder=False)
        )
        return tuple(code for codes in matching for code in codes)

    def excludes(self, file: str) -> bool:
        return self.exclude is not None and self.exclude.covers(file, is_folder=False)

    def enables(self, rule: Rule) -> bool:
        """The longest prefix decides, and `ignore` wins a tie."""
        chosen = _longest_prefix(rule.code, (*(self.select or ()), *self.extend_select))
        # Narrowing the selection must not let an unread file pass.
        if rule is NOT_ANALYSED or (self.select is None and rule.on_by_default):
            chosen = max(chosen, 0)
        return chosen > _longest_prefix(rule.code, self.ignore)


def _longest_prefix(code: str, prefixes: Iterable[str]) -> int:
    return max((len(prefix) for prefix in prefixes if code.startswith(prefix)), default=-1)


class SettingsFinder:
    """Gives each folder the nearest settings at or above it, and reads each file once."""

    def __init__(self) -> None:
        self._configured = _Nearest(_settings_in)
        self._required_python = _Nearest(_required_python_in)
        self.for_folder = cache(self._for_folder)

    def _for_folder(self, folder: str) -> Settings:
        settings = self._configured.find(folder) or Settings()
        version = settings.target_version or self._required_python.find(folder)
        return settings._replace(target_version=version)


class _Nearest(Generic[T]):
    def __init__(self, look_in: Callable[[str], T | None]) -> None:
        self._look_in = cache(look_in)

    def find(self, folder: str) -> T | None:
        return next(filter(None, map(self._look_in, ancestors(folder))), None)


def parse_codes(value: object) -> tuple[str, ...]:
    """Check a list of codes or prefixes. `ALL` stands for every rule."""
    codes = tuple("RMF" if code == "ALL" else code for code in map(str.upper, _strings(value)))
    for code in codes:
        if not (code.startswith("RMF") and any(known.startswith(code) for known in RULES)):
            names = {rule.name.upper(): rule.code for rule in RULES.values()}
            hint = _suggestion(code, {**names, **{known: known for known in RULES}})
            raise SettingsError(f"unknown rule code `{code}`; {hint}")
    return codes


def _suggestion(word: str, spellings: dict[str, str]) -> str:
    from difflib import get_close_matches

    if close := get_close_matches(word, spellings, n=1):
        return f"did you mean `{spellings[close[0]]}`?"
    return f"choose from {', '.join(dict.fromkeys(spellings.values()))}"


def _strings(value: object) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise SettingsError("expected a list of strings")
    return value


def _module_name(value: object) -> str:
    from keyword import iskeyword

    if not isinstance(value, str) or not all(
        name.isidentifier() and not iskeyword(name) for name in value.split(".")
    ):
        raise SettingsError('expected a module name, such as "rmfence.safe_delete"')
    return value


def _version(value: object) -> Version:
    if not isinstance(value, str) or not (match := re.fullmatch(r"(?:py3|3\.)(\d\d?)", value)):
        raise SettingsError('expected a Python version, such as "3.12" or "py312"')
    return 3, int(match[1])


def _count(value: object) -> int:
    if not isinstance(value, int) or isinstance(value, bool) or value < 0:
        raise SettingsError("expected a whole number, 0 or more")
    return value


def _table(value: object) -> dict[str, object]:
    if not isinstance(value, dict):
        raise SettingsError("expected a table")
    return value


def _switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise SettingsError("expected true or false")
    return value


def _path(value: object, folder: str) -> str:
    if not isinstance(value, str) or not value:
        raise SettingsError("expected a path")
    return os.path.normpath(os.path.join(folder, os.path.expanduser(value)))


def _patterns(lines: list[str], folder: str) -> Patterns:
    return Patterns(folder, (re.sub(r"^\./", "/", line) for line in lines))


def _function_names(value: object) -> tuple[str, ...]:
    names = _strings(value)
    if not all(part.isidentifier() for name in names for part in name.split(".")):
        raise SettingsError('expected names of functions, such as "fsutil.ensure_inside"')
    return tuple(names)


def _severities(value: object) -> tuple[tuple[str, Severity], ...]:
    levels = {str(level): level for level in Severity}
    chosen = {}
    # A longer prefix overrides a shorter one.
    for prefix, level in sorted(_table(value).items(), key=lambda pair: len(pair[0])):
        if not isinstance(level, str) or level not in levels:
            hint = _suggestion(str(level), {name: name for name in levels})
            raise SettingsError(f"unknown severity `{level}`; {hint}")
        chosen.update(
            {code: levels[level] for code in RULES if code.startswith(parse_codes([prefix]))}
        )
    return tuple(chosen.items())


def _parse(table: object, path: str) -> Settings:
    if not isinstance(table, dict):
        raise SettingsError(f"{path}: `tool.rmfence` must be a table")
    folder = os.path.dirname(path)
    parsers: dict[str, Callable[[object], Any]] = {
        "select": parse_codes,
        "extend-select": parse_codes,
        "ignore": parse_codes,
        "exclude": lambda value: _patterns(_strings(value), folder),
        "per-file-ignores": lambda value: tuple(
            (_patterns([files], folder), parse_codes(codes))
            for files, codes in _table(value).items()
        ),
        "severities": _severities,
        "protected": lambda value: tuple(_path(each, folder) for each in _strings(value)),
        "guard-functions": _function_names,
        "deleting-functions": _function_names,
        "require-manifest": _switch,
        "baseline": lambda value: _path(value, folder),
        "helper": _module_name,
        "target-version": _version,
        "review-max-files": _count,
    }
    values = {}
    for key, value in table.items():
        if key not in parsers:
            hint = _suggestion(key, {known: known for known in parsers})
            raise SettingsError(f"{path}: unknown setting `{key}`; {hint}")
        try:
            values[key.replace("-", "_")] = parsers[key](value)
        except SettingsError as error:
            raise SettingsError(f"{path}: `{key}`: {error}") from None
    return Settings(**values, folder=folder)


def _load(path: str, mentioning: str = "") -> dict[str, Any] | None:
    """A TOML file's content, if it exists and holds the given word."""
    if not os.path.isfile(path):
        return None
    try:
        text = decode(read_bytes(path)).text
        if mentioning not in text:
            return None
        import tomllib

        return tomllib.loads(text)
    except (UnreadableError, ValueError, RecursionError) as error:
        raise SettingsError(f"{path}: {error}") from None


def _settings_in(folder: str) -> Settings | None:
    path = os.path.join(folder, "rmfence.toml")
    if (table := _load(path)) is not None:
        return _parse(table, path)
    path = os.path.join(folder, "pyproject.toml")
    match _load(path, mentioning="rmfence"):
        case {"tool": {"rmfence": table}}:
            return _parse(table, path)
    return None


def _required_python_in(folder: str) -> Version | None:
    try:
        document = _load(os.path.join(folder, "pyproject.toml"), mentioning="requires-python")
    except SettingsError:
        return None  # Another tool's broken file is no reason to stop; any Python is assumed.
    match document:
        case {"project": {"requires-python": str(specifiers)}}:
            floors = re.findall(r"(?:>=?|~=|==)\s*(\d+)(?:\.(\d+))?", specifiers)
            return max(((int(major), int(minor or 0)) for major, minor in floors), default=None)
    return None
