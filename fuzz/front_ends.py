"""Fuzz a front end.  usage: front_ends.py sh|powershell|batch|hosts CORPUS [LIBFUZZER_OPTION...]

The first byte of an input picks the file name, and the rest is its text, which is only scanned.
"""

import sys
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages

import atheris

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
with atheris.instrument_imports(include=["rmfence"]):
    from rmfence import languages

    for module in walk_packages(languages.__path__, "rmfence.languages."):
        if ".python." not in module.name:
            import_module(module.name)

from shell_samples import WORKFLOW, check_any_text, samples

TARGETS = {
    "sh": ["script.sh"],
    "powershell": ["script.ps1"],
    "batch": ["script.bat"],
    "hosts": ["Makefile", "Dockerfile", WORKFLOW, ".gitlab-ci.yml", "a.ipynb", "package.json"],
}
DEFAULTS = ["-max_total_time=600", "-max_len=600", "-timeout=20"]


def plant_seeds(corpus, names):
    corpus.mkdir(parents=True, exist_ok=True)
    texts = samples()
    for choice, name in enumerate(names):
        for number, text in enumerate(texts[name]):
            (corpus / f"seed-{choice}-{number}").write_bytes(bytes([choice]) + text.encode())


def scan(names, data):
    if data:
        check_any_text(names[data[0] % len(names)], data[1:].decode("utf-8", "surrogateescape"))


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in TARGETS:
        sys.exit(__doc__)
    names = TARGETS[sys.argv[1]]
    plant_seeds(Path(sys.argv[2]), names)
    atheris.Setup([sys.argv[0], *DEFAULTS, *sys.argv[2:]], lambda data: scan(names, data))
    atheris.Fuzz()
