"""CPU time of safe_delete.rmtree against shutil.rmtree, on 50,000 files in 500 folders.

The two take turns at going first. Exits with 1 if the median ratio is over the bar.
"""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "analyzer"))

from rmfence import safe_delete

FOLDERS, FILES_EACH, BAR = 500, 100, 1.1


def cpu_seconds(rmtree):
    with tempfile.TemporaryDirectory() as temp:
        tree = os.path.join(temp, "tree")
        for number in range(FOLDERS):
            folder = os.path.join(tree, f"folder{number}")
            os.makedirs(folder)
            for file in range(FILES_EACH):
                os.close(os.open(f"{folder}/file{file}", os.O_WRONLY | os.O_CREAT))
        start = time.process_time()
        rmtree(tree)
        spent = time.process_time() - start
        if os.path.exists(tree):
            sys.exit(f"{rmtree.__module__} left files behind")
        return spent


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=5)
    ratios = []
    for pair in range(parser.parse_args().pairs):
        order = (safe_delete, shutil) if pair % 2 else (shutil, safe_delete)
        spent = {module: cpu_seconds(module.rmtree) for module in order}
        ratios.append(spent[safe_delete] / spent[shutil])
        print(f"safe_delete {spent[safe_delete]:.3f} s, shutil {spent[shutil]:.3f} s", flush=True)
    median = statistics.median(ratios)
    print(f"ratio: median {median:.2f}, from {min(ratios):.2f} to {max(ratios):.2f}; bar {BAR}")
    return 1 if median > BAR else 0


if __name__ == "__main__":
    sys.exit(main())
