"""Really runs a deleter on a temp tree with a trap, and counts the live files lost.

Standard library only, Python 3.8 and later, so that it runs wherever the helper does.

    outcome = lab.run("cleanup.py", "bind")                       # a script, given the mirror
    outcome = lab.attempt(lambda tree: shutil.rmtree(tree.target), "bind")     # a function

A deleter must touch only the path that it is given: the lab is not a sandbox.
"""

from .namespace import CAN_MOUNT, in_namespace, mount, private_mounts, unprivileged
from .runner import Outcome, attempt, run, run_script
from .trees import ALL_TRAPS, JUNK_FILES, LIVE_FILES, TRAPS, Tree, link, listing, tree

__all__ = [
    "ALL_TRAPS",
    "CAN_MOUNT",
    "JUNK_FILES",
    "LIVE_FILES",
    "TRAPS",
    "Outcome",
    "Tree",
    "attempt",
    "in_namespace",
    "link",
    "listing",
    "mount",
    "private_mounts",
    "run",
    "run_script",
    "tree",
    "unprivileged",
]
