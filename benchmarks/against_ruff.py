"""Wall time of `rmfence check` against Ruff.  usage: against_ruff.py FOLDER..."""

import subprocess
import sys
import time
from pathlib import Path

COMMANDS = {
    "ruff": ["ruff", "check", "--isolated", "--no-cache", "--select", "S,PTH"],
    "rmfence": ["rmfence", "check", "--output-format", "concise"],
}


def seconds(command, folders):
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-m", *command, *folders], capture_output=True)
    if done.returncode not in (0, 1):
        sys.exit(done.stderr.decode())
    return time.perf_counter() - start


folders = sys.argv[1:] or sys.exit(__doc__)
files = [path for folder in folders for path in Path(folder).rglob("*.py") if path.is_file()]
lines = sum(path.read_bytes().count(b"\n") for path in files)
times = {name: seconds(command, folders) for name, command in COMMANDS.items()}
print(f"{lines:,} lines: ruff {times['ruff']:.1f} s, rmfence {times['rmfence']:.1f} s")
print(f"ratio {times['rmfence'] / times['ruff']:.1f}")
