"""Where deleted files wait until they are restored or purged.

Format 1: each run is a folder `ID/` with `journal.json`, which lists the original paths, and
`N/NAME` for the Nth of them. The journal is complete before the first file moves, and `N/NAME`
appears in one step, so whatever is there after a crash is whole.
"""

import contextlib
import json
import os
import re
import sys
import time
from collections.abc import Iterator
from typing import NamedTuple

from rmfence.cleanup.entries import AnyPath, Progress, entry_at, erase, read_stored
from rmfence.cleanup.moving import flush, is_same, move
from rmfence.cleanup.planning import why_not_removable
from rmfence.state_folder import state_folder

VERSION = 1
_KEY = "rmfence_quarantine"
_RUN = re.compile(r"\d{8}-\d{6}-[0-9a-f]{8}")
_UNFINISHED = re.compile(rf"\.(new|purging)-{_RUN.pattern}")


class QuarantineError(OSError):
    """The message names the run and the cause."""


class Run(NamedTuple):
    id: str
    created: float
    paths: list[str]


class Quarantine:
    def __init__(self, folder: AnyPath | None = None) -> None:
        self.folder = os.path.realpath(state_folder("quarantine") if folder is None else folder)

    def take(self, targets: list[str], progress: Progress | None = None) -> str:
        """Move planned targets into a new run, and give its ID."""
        run = Run(f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(4).hex()}", time.time(), targets)
        try:
            self._begin(run)
        except OSError as error:
            cause = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
            raise QuarantineError(
                f"the quarantine {self.folder} cannot be used ({cause}); nothing was changed"
            ) from error
        try:
            with self._locked(run.id):
                for target, kept in self._places(run):
                    _move_in(target, kept, progress)
        except (OSError, KeyboardInterrupt) as stop:
            if any(os.path.lexists(kept) for _, kept in self._places(run)):
                state = f"nothing is lost, and restoring {run.id} brings back what had been moved"
            else:
                state = "nothing was changed"
                # An empty run would be the latest, and a plain `restore` would take it.
                with contextlib.suppress(OSError):
                    self._discard(run.id)
            if isinstance(stop, OSError):
                raise QuarantineError(f"{stop}; {state}") from stop
            stop.add_note(state)
            raise
        return run.id

    def _begin(self, run: Run) -> None:
        os.makedirs(self.folder, 0o700, exist_ok=True)
        draft = os.path.join(self.folder, f".new-{run.id}")
        os.mkdir(draft, 0o700)
        try:
            for index in range(len(run.paths)):
                os.mkdir(os.path.join(draft, str(index)))
            journal = os.path.join(draft, "journal.json")
            with open(journal, "x", encoding="ascii") as file:
                json.dump(
                    {_KEY: VERSION, "created": run.created, "paths": run.paths}, file, indent=1
                )
            flush(journal)
            flush(draft)
            os.rename(draft, os.path.join(self.folder, run.id))
        except BaseException:
            if os.path.lexists(draft):
                erase(draft)
            raise
        flush(self.folder)

    def _places(self, run: Run) -> Iterator[tuple[str, str]]:
        for index, path in enumerate(run.paths):
            yield path, os.path.join(self.folder, run.id, str(index), os.path.basename(path))

    def _names(self) -> list[str]:
        try:
            return sorted(os.listdir(self.folder))
        except FileNotFoundError:
            return []

    def runs(self, damaged: list[str] | None = None) -> list[Run]:
        """Oldest first. Given `damaged`, a run that cannot be read adds a message there."""
        found = []
        for name in filter(_RUN.fullmatch, self._names()):
            try:
                found.append(self.run(name))
            except QuarantineError as error:
                if damaged is None:
                    raise
                damaged.append(str(error))
        return sorted(found, key=lambda run: run.created)

    def run(self, run_id: str) -> Run:
        journal = os.path.join(self.folder, run_id, "journal.json")
        if not _RUN.fullmatch(run_id) or not os.path.isdir(os.path.dirname(journal)):
            raise QuarantineError(f"there is no run {run_id} in {self.folder}")
        try:
            record = json.loads(read_stored(journal))
            if record[_KEY] != VERSION:
                raise ValueError(f"format {record[_KEY]} needs a newer rmfence")
            return Run(run_id, float(record["created"]), [os.fspath(p) for p in record["paths"]])
        except OSError as error:
            raise QuarantineError(f"{journal} cannot be read ({error.strerror})") from None
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise QuarantineError(f"{journal} is not a journal ({error})") from None

    def latest(self) -> Run:
        if not (runs := self.runs()):
            raise QuarantineError(f"there is nothing to restore in {self.folder}")
        return runs[-1]

    def restore(self, run_id: str | None = None, progress: Progress | None = None) -> list[str]:
        """Bring back a run, the latest by default. Gives the paths that something else now has.

        Those are never overwritten: their files stay in the quarantine.
        """
        run, taken = self.run(run_id) if run_id else self.latest(), []
        with self._locked(run.id):
            for path, kept in self._places(run):
                if os.path.lexists(kept):
                    try:
                        os.makedirs(os.path.dirname(path), exist_ok=True)
                        taken += _move_back(kept, path, f".rmfence-{run.id}", progress)
                    except OSError as error:
                        raise QuarantineError(
                            f"{path} was not restored ({error.strerror or error}); nothing is "
                            f"lost, and {run.id} can be restored again"
                        ) from error
        if not taken:
            self._discard(run.id)
        return taken

    def purge(self, older_than: float, damaged: list[str] | None = None) -> list[Run]:
        """Delete for good the runs that are at least this many seconds old."""
        due = [run for run in self.runs(damaged) if time.time() - run.created >= older_than]
        for run in due:
            with self._locked(run.id):
                if problem := why_not_removable(os.path.join(self.folder, run.id)):
                    raise QuarantineError(problem)
            self._discard(run.id)
        for name in filter(_UNFINISHED.fullmatch, self._names()):
            path = os.path.join(self.folder, name)
            if name.startswith(".purging") or time.time() - os.lstat(path).st_mtime > 3600:
                erase(path, even_read_only=True)
        return due

    def _discard(self, run_id: str) -> None:
        # Renamed first, so that a run that is half deleted is never offered for restoring.
        doomed = os.path.join(self.folder, f".purging-{run_id}")
        os.rename(os.path.join(self.folder, run_id), doomed)
        erase(doomed, even_read_only=True)

    @contextlib.contextmanager
    def _locked(self, run_id: str) -> Iterator[None]:
        """The system drops the lock when its process dies."""
        with open(os.path.join(self.folder, run_id, "lock"), "ab") as file:
            try:
                if sys.platform == "win32":
                    import msvcrt

                    msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
                else:
                    import fcntl

                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except (BlockingIOError, PermissionError):
                raise QuarantineError(f"{run_id} is in use by another process") from None
            yield


def _move_in(target: str, kept: str, progress: Progress | None) -> None:
    try:
        # A rename would take along a mount that was made since the plan.
        if problem := why_not_removable(target):
            raise OSError(problem)
        move(target, kept, os.path.dirname(kept) + ".partial", progress)
    except OSError as error:
        raise QuarantineError(f"{target} was not moved ({error.strerror or error})") from error


def _move_back(kept: str, path: str, staging_name: str, progress: Progress | None) -> list[str]:
    """Merge into what is left of the original, as after a move that was cut short."""
    taken, pending = [], [(kept, path)]
    while pending:
        source, destination = pending.pop()
        staging = os.path.join(os.path.dirname(destination), staging_name)
        if os.path.lexists(staging):
            erase(staging, even_read_only=True)
        if not os.path.lexists(destination):
            move(source, destination, staging, progress)
        elif entry_at(source).is_folder and entry_at(destination).is_folder:
            pending += (
                (os.path.join(source, n), os.path.join(destination, n)) for n in os.listdir(source)
            )
        elif not is_same(source, destination):
            taken.append(destination)
    return sorted(taken)
