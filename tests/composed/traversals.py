"""The ways to find what to delete under `root`, each with the guards that fit it.

In a body, `TAKE(path)` hands on a result and `RECURSE(folder)` repeats the whole traversal.
Every path is built from `root`, so a deleter can leave its tree only through a trap.
"""

import os
import textwrap
from pathlib import Path
from typing import NamedTuple

DOOMED_FOLDERS = '("deep", "app")'


class Traversal(NamedTuple):
    name: str
    guard: str
    sound: bool
    body: str
    comprehension: str | None = None
    """The same as the inside of a comprehension, where it has that form."""


def block(*parts):
    """Join lines and blocks. A list is indented under what precedes it."""
    return "\n".join(
        textwrap.indent(block(*part), "    ") if isinstance(part, list) else part
        for part in parts
        if part
    )


def _joined(random, folder, name):
    return random.choice(
        [
            f"os.path.join({folder}, {name})",
            f"Path({folder}, {name})",
            f"Path({folder}) / {name}",
            f"str({folder}) + os.sep + {name}",
            f'f"{{{folder}}}/{{{name}}}"',
            f'"%s/%s" % ({folder}, {name})',
            f'"{{}}/{{}}".format({folder}, {name})',
        ]
    )


def _is_symlink(random, path):
    return random.choice([f"os.path.islink({path})", f"Path({path}).is_symlink()"])


def _is_any_link(random, path):
    tests = [f"is_link({path})", f"has_reparse_point({path})"]
    if hasattr(os.path, "isjunction"):
        tests += [
            f"({_is_symlink(random, path)} or os.path.isjunction({path}))",
            f"(Path({path}).is_junction() or {_is_symlink(random, path)})",
        ]
    return random.choice(tests)


def _is_contained(random, path):
    real, base = f"os.path.realpath({path})", "os.path.realpath(ROOT)"
    return random.choice(
        [
            f"Path({path}).resolve().is_relative_to(Path(ROOT).resolve())",
            f"Path(ROOT).resolve() in Path({path}).resolve().parents",
            f"{real}.startswith({base} + os.sep)",
            f"os.path.commonpath([{real}, {base}]) == {base}",
            f"lies_in({path}, ROOT)",
        ]
    )


def _result_guards(random):
    """Guards on each result: {name: (sound, test, statement)}."""
    return {
        "none": (False, None, None),
        "islink on the result": (False, f"not {_is_symlink(random, 'path')}", None),
        "link test on the result": (False, f"not {_is_any_link(random, 'path')}", None),
        "unresolved containment": (
            False,
            "os.path.abspath(path).startswith(os.path.abspath(ROOT) + os.sep)",
            None,
        ),
        "dropped containment": (False, None, _is_contained(random, "path")),
        "resolved containment": (True, _is_contained(random, "path"), None),
    }


def _taking(random, tests, statement=None):
    lines = ["TAKE(path)"]
    for test in reversed(list(filter(None, tests))):
        if random.random() < 0.5:
            lines = [f"if {test}:", lines]
        else:
            lines = [f"if not ({test}):", ["continue"], *lines]
    return block(statement, *lines)


def _name_test(random, trees):
    name = random.choice(["os.path.basename(path)", "Path(path).name"])
    if trees:
        return f"{name} in {DOOMED_FOLDERS}"
    return random.choice([None, None, None, f'{name}.endswith(".txt")'])


def _pruning(random, test):
    is_link = test(random, _joined(random, "folder", "d"))
    return random.choice(
        [
            f"dirs[:] = [d for d in dirs if not {is_link}]",
            f"dirs[:] = sorted(d for d in dirs if not {is_link})",
            f"dirs[:] = filter(lambda d: not {is_link}, dirs)",
            block("for d in list(dirs):", [f"if {is_link}:", ["dirs.remove(d)"]]),
            block("for d in dirs[:]:", [f"if not {is_link}:", ["continue"], "dirs.remove(d)"]),
        ]
    )


def _walk(random, trees):
    calls = [("os.walk", "os.walk(root", "topdown", "followlinks")] * 3
    if hasattr(os, "fwalk"):
        calls.append(("os.fwalk", "os.fwalk(root", "topdown", "follow_symlinks"))
    if hasattr(Path, "walk"):
        calls.append(("Path.walk", "Path(root).walk(", "top_down", "follow_symlinks"))
    name, opening, order, follow = random.choice(calls)
    top_down, follows = random.random() < 0.7, random.random() < 0.4
    options = [f"{order}=False"] * (not top_down) + [f"{follow}=True"] * follows
    call = ", ".join([opening, *options]).replace("(, ", "(") + ")"
    loop = f"for folder, dirs, files{', fd' * (name == 'os.fwalk')} in {call}"

    child = _joined(random, "folder", "d")
    skip = f"if {_is_any_link(random, 'folder')}:"
    steering = {
        "islink pruning": (False, _pruning(random, _is_symlink)),
        "rebinding dirs": (False, f"dirs = [d for d in dirs if not {_is_any_link(random, child)}]"),
        "dropped link test": (False, block("for d in dirs:", [_is_any_link(random, child)])),
        "skipping a link's own files": (False, block(skip, ["continue"])),
        "pruning" if top_down else "bottom-up pruning": (top_down, _pruning(random, _is_any_link)),
        "clearing dirs on arrival" if top_down else "bottom-up clearing": (
            top_down,
            block(
                skip, [random.choice(["dirs.clear()", "dirs[:] = []", "del dirs[:]"]), "continue"]
            ),
        ),
    }
    guards = {key: (sound, None, None, code) for key, (sound, code) in steering.items()}
    guards |= {key: (*value, None) for key, value in _result_guards(random).items()}
    guard, (sound, test, statement, steer) = _pick(random, guards)

    inner = f"for name in {'dirs' if trees else 'files'}"
    path, tests = _joined(random, "folder", "name"), [_name_test(random, trees), test]
    each = [f"path = {path}", _taking(random, tests, statement)]
    body = block(f"{loop}:", [steer, f"{inner}:", each])
    short = None if steer or statement else _comprehension(f"{loop} {inner}", path, tests)
    return Traversal(" ".join([name, *options]), guard, sound, body, short)


def _pick(random, guards):
    weights = [2 if sound else 1 for sound, *_ in guards.values()]
    return random.choices(list(guards.items()), weights)[0]


def _comprehension(loops, path, tests):
    named = f" for path in [{path}]" if path != "path" else ""
    return f"path {loops}{named}" + "".join(f" if {test}" for test in tests if test)


def _glob(random, trees):
    name, call = random.choice(
        [
            ("rglob", 'Path(root).rglob("*")'),
            ("Path.glob", 'Path(root).glob("**/*")'),
            ("glob.glob", 'glob.glob(os.path.join(root, "**", "*"), recursive=True)'),
            ("glob.iglob", 'glob.iglob(f"{root}/**/*", recursive=True)'),
        ]
    )
    guard, (sound, test, statement) = _pick(random, _result_guards(random))
    is_file = random.choice(["os.path.isfile(path)", "not Path(path).is_dir()"])
    tests = [_name_test(random, trees), None if trees else is_file, test]
    # A lazy glob fails on a folder that is deleted under it.
    loop = f"for path in {f'sorted({call})' if trees or random.random() < 0.3 else call}"
    body = block(f"{loop}:", [_taking(random, tests, statement)])
    short = None if statement else _comprehension(loop, "path", tests)
    return Traversal(name, guard, sound, body, short)


def _by_hand(random, trees):
    style = random.choice(["recursion", "work list"])
    folder = "root" if style == "recursion" else "folder"
    lister = random.choice(["listdir", "scandir", "iterdir"])
    loop, naming, is_dir = {
        "listdir": (
            f"for name in os.listdir({folder}):",
            f"path = {_joined(random, folder, 'name')}",
            "os.path.isdir(path)",
        ),
        "scandir": (
            f"for entry in list(os.scandir({folder})):",
            "path = entry.path",
            "entry.is_dir()",
        ),
        "iterdir": (f"for path in Path({folder}).iterdir():", None, "path.is_dir()"),
    }[lister]
    unfollowed = (
        "entry.is_dir(follow_symlinks=False)"
        if lister == "scandir"
        else "stat.S_ISDIR(os.lstat(path).st_mode)"
    )
    is_link = _is_any_link(random, "path")
    skip = "if {}:\n    continue".format
    guards = {
        "none": (False, None, is_dir),
        "islink before descending": (
            False,
            None,
            f"{is_dir} and not {_is_symlink(random, 'path')}",
        ),
        "skipping symlinks": (False, skip(_is_symlink(random, "path")), is_dir),
        "is_dir without following": (False, None, unfollowed),
        "dropped link test": (False, is_link, is_dir),
        "link test before descending": (True, None, f"{is_dir} and not {is_link}"),
        "skipping links": (True, skip(is_link), is_dir),
        "resolved containment": (True, skip(f"not ({_is_contained(random, 'path')})"), is_dir),
    }
    guard, (sound, first, descends) = _pick(random, guards)
    descend = ["RECURSE(path)" if style == "recursion" else "pending.append(path)"]
    wanted = _name_test(random, trees)
    if trees:
        choice = block(f"if {wanted}:", ["TAKE(path)"], f"elif {descends}:", descend)
    else:
        otherwise = f"elif {wanted}:" if wanted else "else:"
        choice = block(f"if {descends}:", descend, otherwise, ["TAKE(path)"])
    body = block(loop, [naming, first, choice])
    if style == "work list":
        start, take = random.choice([("[root]", "pop"), ("collections.deque([root])", "popleft")])
        body = block(f"pending = {start}", "while pending:", [f"folder = pending.{take}()", body])
    return Traversal(f"{style} over {lister}", guard, sound, body)


def traversal(random, trees):
    """One that finds files, or if `trees` the folders with certain names."""
    return random.choice([_walk, _walk, _glob, _by_hand, _by_hand])(random, trees)
