"""Kills a quarantine at a random point, restores it, and says what is wrong afterwards."""

import os
import random
import signal
import sys
import tempfile

import lab
from rmfence import cleanup


def contents(folder):
    return {
        name: (folder / name).is_file() and (folder / name).read_bytes()
        for name in lab.listing(folder)
    }


def _kill_at(step):
    """Die before the Nth call into C, which is where every change to the disk happens."""
    count = 0

    def count_down(frame, event, argument):
        nonlocal count
        count += event == "c_call" and getattr(argument, "__module__", "") in ("posix", "io", "_io")
        if count == step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.setprofile(count_down)
    return lambda: count


def _quarantine_in_child(tree, store, step):
    with tempfile.TemporaryFile() as steps:
        if (child := os.fork()) == 0:
            try:
                count = _kill_at(step)
                cleanup.clean(
                    tree.mirror / "sub", tree.mirror / "a.txt", quarantine=store, report=None
                )
                sys.setprofile(None)
                os.write(steps.fileno(), str(count()).encode())
            finally:
                os._exit(0)
        was_killed = os.WIFSIGNALED(os.waitpid(child, 0)[1])
        steps.seek(0)
        return was_killed, int(steps.read() or 0)


def _trial(step, across):
    with lab.tree("symlink") as tree:
        store = tree.base / "quarantine"
        store.mkdir()
        if across:
            lab.mount(None, store)
        before = contents(tree.mirror)
        was_killed, steps = _quarantine_in_child(tree, store, step)
        quarantine = cleanup.Quarantine(store)
        taken = quarantine.restore() if quarantine.runs() else []
        return was_killed, steps, not taken and contents(tree.mirror) == before and not tree.lost()


def survives(seed):
    """Whether the run was killed, and all came back. Odd seeds cross to another filesystem."""
    across = bool(seed % 2) and lab.CAN_MOUNT
    run = (lambda *given: lab.in_namespace(_trial, *given)) if across else _trial
    steps = run(-1, across)[1]
    was_killed, _, is_whole = run(random.Random(seed).randint(1, steps - 1), across)
    return was_killed, is_whole
