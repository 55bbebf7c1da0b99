"""Wall time of one call of the hook, against `python -c pass`. The script is read, never run."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HOOK = "from rmfence.agents.hook import main; main()"
SCRIPT = "import shutil\nshutil.rmtree('build')\n"
ROUNDS = 15


def seconds(code, payload=b""):
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", code], input=payload, capture_output=True, check=True)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


with tempfile.TemporaryDirectory() as folder:
    Path(folder, "clean.py").write_text(SCRIPT)
    bare = seconds("pass")
    for command in ("git status", "python clean.py"):
        call = {"cwd": folder, "tool_name": "Bash", "tool_input": {"command": command}}
        payload = json.dumps({"hook_event_name": "PreToolUse", **call}).encode()
        print(f"{command}: {seconds(HOOK, payload) / bare:.1f} times a bare interpreter")
