"""`rmfence review`."""

import argparse
import os
import sys

from rmfence.cli import CLEAN, FINDINGS, UsageError
from rmfence.model.source import Language
from rmfence.review.records import Request
from rmfence.review.verdict import review


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output-format", choices=("text", "json"), default="text")
    parser.add_argument(
        "--shell",
        choices=("sh", "powershell", "batch"),
        default="sh",
        help="the shell that would read the command line (default: sh)",
    )
    parser.add_argument("-c", dest="line", metavar="LINE", help="review a whole command line")
    parser.add_argument(
        "script",
        nargs=argparse.REMAINDER,
        metavar="SCRIPT [ARG...]",
        help="a script, and the arguments that it would be given",
    )


def run(arguments: argparse.Namespace) -> int:
    words = arguments.script[1:] if arguments.script[:1] == ["--"] else arguments.script
    if bool(words) == (arguments.line is not None):
        raise UsageError('give either a script with its arguments, or -c "COMMAND LINE"')
    if words and not os.path.isfile(words[0]):
        problem = "is not a file" if os.path.lexists(words[0]) else "no such file"
        raise UsageError(f"{words[0]}: {problem}; for a command line, use -c")
    command = tuple(words) if words else arguments.line
    result = review(Request(command, os.getcwd(), os.environ, Language(arguments.shell)))
    if arguments.output_format == "json":
        from rmfence.reports.review_json import write
    else:
        from rmfence.reports.review_text import write
    write(result, sys.stdout)
    return CLEAN if result.verdict == "clear" else FINDINGS
