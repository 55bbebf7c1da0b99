"""`rmfence manifest add`: record what a shell script has just made."""

import argparse

from rmfence.cleanup import Manifest, ManifestError
from rmfence.cli import CLEAN, UsageError


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    add = actions.add_parser("add", help="record files, and folders with all that they hold now")
    add.add_argument("file", metavar="FILE", help="the manifest; it is made if it is missing")
    add.add_argument("paths", nargs="+", metavar="PATH")


def run(arguments: argparse.Namespace) -> int:
    if "" in arguments.paths:
        raise UsageError("a path is empty")
    try:
        Manifest(arguments.file).add(*arguments.paths)
    except ManifestError as error:
        raise UsageError(str(error)) from None
    return CLEAN
