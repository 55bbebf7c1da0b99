"""Check a snippet in memory. Nothing is written or run."""

import os
import textwrap

from rmfence.engine import Checker
from rmfence.model.source import Source
from rmfence.settings import Settings
from rmfence.sources.kinds import language_of


def scan(text, name="script.py", **settings):
    """The findings for the dedented text, as a file called `name`.

    Keywords are fields of `Settings`: `select=["RMF1"]`, `target_version=(3, 12)`, `helper=...`.
    """
    path = os.path.abspath(name)
    text = textwrap.dedent(text)
    source = Source(path, text, language_of(path, text.encode("utf-8", "replace")))
    return Checker(Settings(**settings)).check(source).findings
