"""A review of a 50,000-file tree, against a bare `os.scandir` walk that stats each file.

The review only counts: no command here is run.
"""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from rmfence.review.records import Request
from rmfence.review.verdict import review

FILES, ROUNDS = 50_000, 9
FILES_PER_FOLDER = (100, 10)
COMMANDS = ("rm -rf {}", "find {} -name '*.dat' -delete")


def make_tree(root: Path, per_folder: int) -> None:
    for number in range(FILES // per_folder):
        folder = root / f"group{number // 25}" / f"folder{number}"
        folder.mkdir(parents=True)
        for index in range(per_folder):
            (folder / f"file{number}_{index}.dat").touch()


def bare_walk(root: Path) -> int:
    files, size, pending = 0, 0, [str(root)]
    while pending:
        with os.scandir(pending.pop()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
                else:
                    files += 1
                    size += entry.stat(follow_symlinks=False).st_size
    return files


def reviewed(command: str, project: Path) -> int:
    return sum(loss.files or 0 for loss in review(Request(command, str(project), {})).losses)


def seconds(count: Callable[[], int]) -> float:
    """CPU time, with that of any `git` that is started."""
    before, start = os.times(), time.process_time()
    files = count()
    own, after = time.process_time() - start, os.times()
    if files != FILES:
        raise SystemExit(f"counted {files:,} files, not {FILES:,}")
    return own + sum(after[2:4]) - sum(before[2:4])


def compare(command: str, tree: Path, label: str) -> None:
    counts = (partial(reviewed, command, tree.parent), partial(bare_walk, tree))
    pairs = [[seconds(count) for count in counts] for _ in range(ROUNDS)]
    ratio = statistics.median(ours / bare for ours, bare in pairs)
    print(f"{ratio:5.2f}x  {min(ours for ours, _ in pairs):.2f} s  {label}: {command}")


def main() -> None:
    for per_folder in FILES_PER_FOLDER:
        with tempfile.TemporaryDirectory() as folder:
            project = Path(folder).resolve()
            subprocess.run(["git", "init", "-q"], cwd=project, check=True)
            tree = project / "data"
            make_tree(tree, per_folder)
            label = f"{per_folder} files a folder"
            for command in COMMANDS:
                compare(command.format(tree.name), tree, label)
            tree = tree.rename(project / "node_modules")
            compare(COMMANDS[0].format(tree.name), tree, label)


if __name__ == "__main__":
    main()
