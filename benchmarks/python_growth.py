"""How time and memory grow with more Python.  usage: python_growth.py CACHE

CPU time is compared, less that of a run on one short script, since start-up would flatter the
ratio. The scripts are read, never run.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from packages import RMFENCE, cost_of, unpacked

ROUNDS = 3
SECTIONS = 100
PACKAGE = "celery"
HEAD = "import os\nimport shutil\nimport sys\n"
SECTION = '''
OUT_NN = os.path.join("build", "partNN")


def describe_NN(name, size):
    """Most functions have no bearing on a deletion."""
    units = ["B", "kB", "MB"]
    while size > 1000 and len(units) > 1:
        size, units = size / 1000, units[1:]
    return f"{name}: {size:.1f} {units[0]}"


class StoreNN:
    def __init__(self, root):
        self.root = root

    def discard(self, name):
        os.remove(os.path.join(self.root, name))

    def empty(self):
        for folder, _, files in os.walk(self.root):
            for name in files:
                os.remove(os.path.join(folder, name))


def clean_NN(path):
    if os.path.isdir(path):
        shutil.rmtree(path)


if "partNN" in sys.argv:
    clean_NN(OUT_NN)
'''


def best(path):
    return min((cost_of([*RMFENCE, path]) for _ in range(ROUNDS)), key=lambda cost: cost.cpu)


def script(path, sections):
    path.write_text(HEAD + "".join(SECTION.replace("NN", str(n)) for n in range(sections)))
    return path


def copies(folder, package, count):
    for number in range(count):
        shutil.copytree(package, folder / str(number))
    return folder


def compare(what, small, large):
    short, long = best(small), best(large)
    ratio = (long.cpu - start.cpu) / (short.cpu - start.cpu)
    print(f"{what}: {short}; ten times that: {long}; ratio {ratio:.1f}", flush=True)


(cache,) = sys.argv[1:] or sys.exit(__doc__)
package = next(folder for folder in unpacked(cache) if folder.name.startswith(PACKAGE))
with tempfile.TemporaryDirectory() as name:
    root = Path(name)
    start = best(script(root / "one.py", 1))
    lines = SECTIONS * SECTION.count("\n")
    scripts = script(root / "short.py", SECTIONS), script(root / "long.py", 10 * SECTIONS)
    compare(f"a file of {lines:,} lines", *scripts)
    compare(
        f"3 copies of {PACKAGE}", copies(root / "a", package, 3), copies(root / "b", package, 30)
    )
