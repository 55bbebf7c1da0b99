"""Delete a tree while another process keeps swapping one of its folders for a symlink.

The link leads to a "live" folder in the same temp tree. A deleter that checks each path and then
uses it runs as a control, to show that the race can be lost. Exits with 1 if the helper loses a
file, or if no swap landed during a deletion. POSIX only.
"""

import argparse
import contextlib
import multiprocessing
import os
import random
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "analyzer"))

from rmfence import safe_delete

NAMES = [f"file{number}" for number in range(6)]
FORK = multiprocessing.get_context("fork")


def keep_swapping(base, seed, swaps, started):
    chance = random.Random(seed)
    folder, aside, link = base / "tree/sub", base / "aside", base / "link"
    started.set()
    while True:
        for out, back in ((aside, link), (link, aside)):
            with contextlib.suppress(OSError):
                if not os.path.lexists(link) and not folder.is_symlink():
                    link.symlink_to(base / "live")
                folder.rename(out)
                back.rename(folder)
                swaps.value += 1
            time.sleep(chance.uniform(0, 0.0001))


def check_then_use(path):
    with contextlib.suppress(OSError):
        if os.path.islink(path) or not os.path.isdir(path):
            os.unlink(path)
            return
        for name in os.listdir(path):
            check_then_use(os.path.join(path, name))
        os.rmdir(path)


def with_helper(path):
    safe_delete.rmtree(path, ignore_errors=True)


def play(delete, seed):
    """One round: whether a live file was lost, and whether a swap fell within the deletion."""
    with tempfile.TemporaryDirectory() as temp:
        base = Path(temp)
        for folder in (base / "live", base / "tree/sub"):
            folder.mkdir(parents=True)
            for name in NAMES:
                (folder / name).touch()
        swaps, started = FORK.RawValue("q", 0), FORK.Event()
        rival = FORK.Process(target=keep_swapping, args=(base, seed, swaps, started), daemon=True)
        rival.start()
        try:
            started.wait()
            time.sleep(random.Random(seed).uniform(0, 0.002))
            before = swaps.value
            delete(base / "tree")
            contested = swaps.value > before
        finally:
            rival.kill()
            rival.join()
        return sorted(os.listdir(base / "live")) != NAMES, contested


def race(name, delete, seeds):
    lost, contested = map(sum, zip(*(play(delete, seed) for seed in seeds)))  # noqa: B905
    print(f"{name}: lost files in {lost} of {len(seeds)} rounds; {contested} had a swap mid-run")
    return lost, contested


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-control", action="store_true")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.rounds)
    lost, contested = race("safe_delete.rmtree", with_helper, seeds)
    if not options.no_control:
        race("check, then use", check_then_use, seeds)
    return 1 if lost or not contested else 0


if __name__ == "__main__":
    sys.exit(main())
