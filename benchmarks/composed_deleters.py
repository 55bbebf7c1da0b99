"""Composes deleters, runs each in the lab, and holds rmfence's findings and fixes against that.

python benchmarks/composed_deleters.py [--count 1000] [--first-seed 0] [--jobs 1]
python benchmarks/composed_deleters.py --show SEED
"""

import argparse
import os
import platform
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / "analyzer"), str(ROOT / "tests")]

import lab  # noqa: E402
from composed import Deleter, Trial, compose, try_out  # noqa: E402


def tally(deleter: Deleter, trial: Trial) -> dict[str, bool]:
    through_link = bool(trial.loses_through - {"bind"})
    mount_only = trial.loses_through == {"bind"} and not deleter.sound
    return {
        "deleters": True,
        "lose files through a symlink or junction": through_link,
        "  of these, reported": through_link and trial.reported,
        "not soundly guarded, lose files only through a bind mount": mount_only,
        "  of those, reported": mount_only and trial.reported,
        "soundly guarded": deleter.sound,
        "reported": trial.reported,
        "  of these, cleared by --fix --unsafe-fixes": trial.fixed,
        "with any fault": bool(trial.faults),
    }


def try_seed(scratch: str, seed: int) -> Trial:
    folder = Path(scratch, str(os.getpid()))
    folder.mkdir(exist_ok=True)
    return try_out(compose(seed), folder)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--show", type=int, metavar="SEED", help="print one deleter; run nothing")
    options = parser.parse_args()
    if options.show is not None:
        print(compose(options.show).text)
        return 0

    print(f"Python {platform.python_version()} on {sys.platform}; traps:", *lab.ALL_TRAPS)
    counts: Counter[str] = Counter()
    seeds = range(options.first_seed, options.first_seed + options.count)
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(options.jobs) as pool:
        run = pool.map if options.jobs > 1 else map
        for seed, trial in zip(seeds, run(partial(try_seed, scratch), seeds), strict=True):
            deleter = compose(seed)
            counts.update({name: int(holds) for name, holds in tally(deleter, trial).items()})
            if trial.faults:
                parts = ", ".join([deleter.traversal, deleter.guard, deleter.flow, deleter.call])
                print(f"seed {seed} ({parts}):", "; ".join(trial.faults), flush=True)
    for name, count in counts.items():
        print(f"{count:6}  {name}")
    return int(counts["with any fault"] > 0)


if __name__ == "__main__":
    sys.exit(main())
