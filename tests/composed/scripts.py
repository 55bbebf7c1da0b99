"""Joins a guarded traversal, a flow and a deleting call into `python script.py ROOT QUARANTINE`."""

import re
from random import Random
from typing import NamedTuple

from .traversals import block, traversal

_HEAD = """\
import collections
import concurrent.futures
import dataclasses
import glob
import os
import shutil
import stat
import sys
import tempfile
from pathlib import Path

ROOT, QUARANTINE = sys.argv[1], sys.argv[2]"""

# The script's own functions, each included where it is used.
_FUNCTIONS = {
    "is_link": """\
def is_link(place):
    tag = getattr(os.lstat(place), "st_reparse_tag", 0)
    return os.path.islink(place) or tag == 0xA0000003""",
    "has_reparse_point": """\
def has_reparse_point(place):
    status = os.lstat(place)
    if stat.S_ISLNK(status.st_mode):
        return True
    return bool(getattr(status, "st_file_attributes", 0) & stat.FILE_ATTRIBUTE_REPARSE_POINT)""",
    "lies_in": """\
def lies_in(place, base):
    try:
        Path(place).resolve().relative_to(Path(base).resolve())
    except ValueError:
        return False
    return True""",
    "discard": """\
def discard(place):
    try:
        os.remove(place)
    except OSError:
        pass""",
    "destroy": """\
def destroy(place):
    if os.path.isdir(place) and not os.path.islink(place):
        shutil.rmtree(place)
    else:
        os.unlink(place)""",
}

# name: (the call, whether it is given folders)
_CALLS = {
    "os.remove": ("os.remove({})", False),
    "os.unlink": ("os.unlink(str({}))", False),
    "Path.unlink": ("Path({}).unlink(missing_ok=True)", False),
    "file wrapper": ("discard({})", False),
    "file or tree wrapper": ("destroy({})", False),
    "move": ("shutil.move({}, tempfile.mkdtemp(dir=QUARANTINE))", False),
    "rmtree": ("shutil.rmtree({})", True),
    "rmtree ignoring errors": ("shutil.rmtree({}, ignore_errors=True)", True),
}


class Deleter(NamedTuple):
    seed: int
    traversal: str
    guard: str
    flow: str
    call: str
    sound: bool
    text: str


def _finder(body, take, *, extra="", method=False, yields=False):
    """The traversal as a function called `find`."""
    again = f"{'yield from ' * yields}{'self.' * method}find(path{extra})"
    code = body.replace("TAKE(path)", take).replace("RECURSE(path)", again)
    return block(f"def find({'self, ' * method}root{extra}):", [code])


def _collector(body):
    code = body.replace("TAKE(path)", "found.append(path)")
    code = code.replace("RECURSE(path)", "found.extend(find(path))")
    return block("def find(root):", ["found = []", code, "return found"])


def _flows(found, delete):
    """{name: (definitions, the body of main)}. `delete` spells the deleting call for a path."""
    body = found.body
    generator = _finder(body, "yield path", yields=True)
    sweep = f"for item in {{}}:\n    {delete('item')}".format
    remover = block("def remove_one(item):", [delete("item")])
    inline = "RECURSE" not in body
    return {
        "direct": (
            ([], body.replace("TAKE(path)", delete("path")))
            if inline
            else ([_finder(body, delete("path"))], "find(root)")
        ),
        "list": (
            ([], block("found = []", body.replace("TAKE(", "found.append("), sweep("found")))
            if inline
            else (
                [_finder(body, "found.append(path)", extra=", found")],
                block("found = []", "find(root, found)", sweep("found")),
            )
        ),
        "comprehension": (
            ([], block(f"found = [{found.comprehension}]", sweep("found")))
            if found.comprehension
            else (
                [generator],
                block("found = {each for each in find(root)}", sweep("sorted(found)")),
            )
        ),
        "generator": ([generator], sweep("find(root)")),
        "dict": (
            [_finder(body, "seen[path] = len(seen)", extra=", seen")],
            block(
                "seen = {}", "find(root, seen)", "for item, _ in seen.items():", [delete("item")]
            ),
        ),
        "function that returns paths": ([_collector(body)], sweep("reversed(find(root))")),
        "function that deletes paths": (
            [generator, block("def remove_all(items):", [sweep("items")])],
            "remove_all(list(find(root)))",
        ),
        "method": (
            [
                block(
                    "class Cleaner:",
                    [
                        "def __init__(self):\n    self.found = []",
                        _finder(body, "self.found.append(path)", method=True),
                        block("def sweep(self):", [sweep("self.found")]),
                    ],
                )
            ],
            "cleaner = Cleaner()\ncleaner.find(root)\ncleaner.sweep()",
        ),
        "dataclass": (
            [
                "@dataclasses.dataclass\nclass Candidate:\n    size: int\n    place: str",
                _finder(body, "yield Candidate(0, place=path)", yields=True),
            ],
            block("for each in sorted(find(root), key=lambda c: c.size):", [delete("each.place")]),
        ),
        "executor": (
            [_collector(body), remover],
            block(
                "with concurrent.futures.ThreadPoolExecutor(1) as pool:",
                ["list(pool.map(remove_one, find(root)))"],
            ),
        ),
        "callback": (
            [_finder(body, "act(path)", extra=", act"), remover],
            "find(root, remove_one)",
        ),
        "lambda": (
            [_finder(body, "act(path)", extra=", act")],
            f"find(root, lambda item: {delete('item')})",
        ),
    }


def compose(seed):
    """The deleter of this seed. It uses only what the running Python has."""
    random = Random(seed)
    call, (spelling, trees) = random.choice(list(_CALLS.items()))
    found = traversal(random, trees)
    flow, (definitions, main) = random.choice(list(_flows(found, spelling.format).items()))
    parts = [*definitions, block("def main(root):", [main]), "main(ROOT)"]
    used = [code for name, code in _FUNCTIONS.items() if re.search(rf"\b{name}\(", block(*parts))]
    text = "\n\n\n".join([_HEAD, *used, *parts]) + "\n"
    return Deleter(seed, found.name, found.guard, flow, call, found.sound, text)
