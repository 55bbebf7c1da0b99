"""Variables by upper-cased name, with arguments as `%1` and loop variables as `%%A`."""

from collections.abc import Mapping
from functools import lru_cache

from rmfence.languages.batch.values import Value, facts, inherited, union, widened
from rmfence.languages.shells.paged_dict import PagedDict
from rmfence.model.record import Record

_LOCAL = "%"


class Variables(Record):
    held: PagedDict[str, Value]
    names_by_root: dict[str, dict[str, None]]
    """Each name that has ever held a part with that root. All tables of a run share it."""

    @classmethod
    def of(cls, given: Mapping[str, Value]) -> "Variables":
        return cls(PagedDict(), {}).changed(given)

    def get(self, name: str) -> Value | None:
        return self.held.get(name)

    def holding(self, root: str) -> dict[str, Value]:
        """The variables that hold a part with this root, and maybe others."""
        names = self.names_by_root.get(root, ())
        return {name: value for name in names if (value := self.held.get(name)) is not None}

    def local(self) -> dict[str, Value]:
        """The arguments and loop variables."""
        return self.holding(_LOCAL)

    def changed(self, assigned: Mapping[str, Value | None]) -> "Variables":
        """None takes a name out, so that it has its inherited value again."""
        news = {name: value for name, value in assigned.items() if value != self.held.get(name)}
        for name, value in news.items():
            for root in (*roots_of(value or ()), *[_LOCAL] * name.startswith(_LOCAL)):
                self.names_by_root.setdefault(root, {})[name] = None
        return Variables(self.held.changed(news), self.names_by_root) if news else self

    def joined(self, other: "Variables") -> "Variables":
        assigned = {}
        for name in self.held.differing(other.held):
            ours, theirs = self.held.get(name), other.held.get(name)
            if ours != theirs:
                assigned[name] = union(ours or (inherited(name),), theirs or (inherited(name),))
        return self.changed(assigned)

    def widened_from(self, before: "Variables") -> "Variables":
        assigned = {}
        for name in self.held.differing(before.held):
            old, new = before.held.get(name), self.held.get(name)
            if old and new and old != new:
                assigned[name] = widened(old, new)
        return self.changed(assigned)


@lru_cache(maxsize=4096)
def roots_of(value: Value) -> frozenset[str]:
    return frozenset(facts(part).root for text in value for part in text) - {""}
