"""The front end for Windows PowerShell 5.1 and PowerShell 7.

`parser` turns text into the tree of `syntax`. `interpreter` runs that tree on the symbolic
`values` of a `machine`, and `recorder` keeps the deletions that it meets.
"""

from rmfence.languages.context import Context, Invocation
from rmfence.languages.powershell.prefilter import may_delete
from rmfence.model.deletion import Analysis
from rmfence.model.source import Source


def analyse(source: Source, context: Context, invocation: Invocation) -> Analysis:
    if not context.listener and not may_delete(source.text):
        return Analysis([], [])
    from rmfence.languages.powershell.interpreter import Interpreter  # Loads tree-sitter.

    return Interpreter(source, context, invocation).analyse()
