"""Counts what a clean-up would take, and finds every reason to stop, before anything changes."""

import errno
import os
import stat

from rmfence import safe_delete
from rmfence.cleanup import manifest as manifests
from rmfence.cleanup.entries import (
    AnyPath,
    Entry,
    Progress,
    entries_of,
    entry_at,
    exists,
    full_path,
    identity_of,
    lies_in,
)


class Plan:
    def __init__(self) -> None:
        self.targets: list[str] = []
        self.listed: int | None = None
        """The manifest's entries under the targets; None without a manifest."""
        self.found = 0
        """Files, links and folders."""
        self.bytes = 0
        self.unexpected = 0
        self.problems: list[str] = []
        """Each names a path. With any, nothing is changed."""

    def summary(self) -> str:
        listed = "no manifest" if self.listed is None else f"listed {self.listed:,}"
        return (
            f"{listed}, found {self.found:,}, unexpected {self.unexpected:,}, {self.bytes:,} bytes"
        )

    def note_unexpected(self, problem: str) -> None:
        self.unexpected += 1
        self.problems.append(problem)


class CleanupRefused(safe_delete.UnsafeDeletionError):
    def __init__(self, plan: Plan) -> None:
        more = f" (and {len(plan.problems) - 1:,} more)" if len(plan.problems) > 1 else ""
        super().__init__(f"nothing was changed: {plan.problems[0]}{more}")
        self.plan = plan

    def __reduce__(self) -> tuple[type["CleanupRefused"], tuple[Plan]]:
        return type(self), (self.plan,)


def plan(
    *paths: AnyPath,
    manifest: AnyPath | None = None,
    within: AnyPath | None = None,
    missing_ok: bool = False,
    keep: str | None = None,
    progress: Progress | None = None,
) -> Plan:
    """Read-only. `keep` is a folder, the quarantine, that must stay clear of every target."""
    result = Plan()
    accepted = set()
    for path in (os.fspath(each) for each in paths):
        if path and not exists(full_path(path)):
            if not missing_ok:
                raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        elif problem := _objection(path, within, keep):
            result.note_unexpected(problem)
        else:
            accepted.add(full_path(path))
    for target in sorted(accepted, key=lambda path: path.split(os.sep)):
        if not result.targets or not lies_in(target, result.targets[-1]):
            result.targets.append(target)
    check = None if manifest is None else _Check(full_path(manifest), result)
    for target in result.targets:
        _survey(target, result, check, progress)
    return result


def _objection(path: str, within: AnyPath | None, keep: str | None) -> str | None:
    if not path:
        return "the path is empty; check the value before deleting"
    target = full_path(path)
    if within is not None and not safe_delete.inside(path, within):
        return f"{path} is not inside {os.fspath(within)}, or is behind a link or a mount"
    if keep is not None and (lies_in(keep, target) or lies_in(target, keep)):
        return f"{path} overlaps the quarantine {keep}; name another quarantine, or delete for good"
    is_spelled_as_folder = os.path.basename(path) in ("", os.curdir)
    if _is_link(entry_at(target)) and not is_spelled_as_folder:
        return None
    if is_spelled_as_folder and safe_delete.is_link_like(path):
        return f"{path} is a link or a mount; name a link without the trailing separator"
    return why_not_removable(target)


def why_not_removable(target: str) -> str | None:
    """The helper's own refusals: a root, home, the current folder, a mount at or below it."""
    try:
        if not _is_link(entry_at(target)):
            safe_delete._require_removable(target, None)
    except safe_delete.UnsafeDeletionError as refusal:
        return refusal.strerror or str(refusal)
    return None


def _is_link(entry: Entry) -> bool:
    status = entry.status
    is_reparse_point = getattr(status, "st_reparse_tag", 0) and safe_delete.is_link_like(entry.path)
    return stat.S_ISLNK(status.st_mode) or bool(is_reparse_point)


class _Check:
    """Compares entries with a manifest."""

    def __init__(self, path: str, result: Plan) -> None:
        listing = manifests.read(path, result.targets)
        self._listing = {
            p: i for p, i in listing.items() if any(lies_in(p, t) for t in result.targets)
        }
        result.listed = len(self._listing)
        self._listing.setdefault(os.path.normcase(path), None)
        self._holders: set[str] = set()
        for listed in self._listing:
            while (listed := os.path.dirname(listed)) not in self._holders:
                self._holders.add(listed)

    def problem_with(self, entry: Entry) -> str | None:
        key = os.path.normcase(entry.path)
        if key in self._listing:
            is_same = self._listing[key] in (None, identity_of(entry))
            return None if is_same else f"{entry.path} was replaced after it was listed"
        if key in self._holders and entry.is_folder:
            return None
        return f"{entry.path} is not in the manifest"


def _survey(target: str, result: Plan, check: _Check | None, progress: Progress | None) -> None:
    try:
        for entry in entries_of(target):
            result.found += 1
            result.bytes += entry.status.st_size if stat.S_ISREG(entry.status.st_mode) else 0
            if stat.S_ISDIR(entry.status.st_mode) and not entry.is_folder and not _is_link(entry):
                result.note_unexpected(f"{entry.path} is a mount; unmount it first")
            elif check and (problem := check.problem_with(entry)):
                result.note_unexpected(problem)
            if progress:
                progress("counting", result.found)
    except OSError as error:
        result.note_unexpected(f"{error.filename} cannot be read ({error.strerror})")
