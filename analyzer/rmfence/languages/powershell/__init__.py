"""The front end for Windows PowerShell 5.1 and PowerShell 7.

`parser` turns text into the tree of `syntax`. `interpreter` runs that tree on the symbolic
`values` of a `machine`, and `recorder` keeps the deletions that it meets.
"""

from rmfence.languages.context import Context, Invocation
from rmfence.languages.powershell.prefilter import is_worth_reading
from rmfence.languages.shells.shortcuts import can_skip
from rmfence.model.deletion import Analysis
from rmfence.model.source import Source


def analyse(source: Source, context: Context, invocation: Invocation) -> Analysis:
    if can_skip(source.text, is_worth_reading, context, invocation):
        return Analysis([], [])
    from rmfence.languages.powershell.interpreter import Interpreter  # Loads tree-sitter.

    return Interpreter(source, context, invocation).analyse()
