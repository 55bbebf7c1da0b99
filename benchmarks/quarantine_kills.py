"""Kills quarantine runs at random points, and restores each.  usage: quarantine_kills.py [COUNT]"""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(ROOT / "analyzer"), str(ROOT / "tests")]

from cleanup.kills import survives  # noqa: E402

results = [survives(seed) for seed in range(int(sys.argv[1]) if len(sys.argv) > 1 else 200)]
killed, whole = (sum(column) for column in zip(*results, strict=True))
print(f"{len(results)} runs, {killed} killed, {whole} restored whole")
sys.exit(whole != len(results))
