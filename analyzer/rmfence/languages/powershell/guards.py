"""Finds the guards that hold for a path, among all the facts that a script has shown."""

from rmfence.languages.powershell.values import Fact, Facts, Parts
from rmfence.languages.shells.path_table import PathTable
from rmfence.model.deletion import Guard
from rmfence.model.target import Target


class GuardIndex:
    def __init__(self) -> None:
        self._seen: set[Fact] = set()
        self._latest: Facts | None = None
        self._by_subject: PathTable[Fact] = PathTable()

    def about(self, path: Parts, facts: Facts) -> list[tuple[Parts, Guard]]:
        """Each with its subject, which names the same folder as the path."""
        if facts is not self._latest:
            self._latest = facts
            new = facts - self._seen
            self._seen |= new
            for fact in sorted((f for f in new if isinstance(f.detail, Guard)), key=repr):
                self._by_subject = self._by_subject.adding(Target(fact.subject), fact)
        held = (fact for fact in self._by_subject.at(Target(path)) if fact in facts)
        return [(fact.subject, fact.detail) for fact in held if isinstance(fact.detail, Guard)]
