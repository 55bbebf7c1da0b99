"""With the real arguments and environment, a target is literal."""

import textwrap

import pytest

from rmfence.languages import analyse
from rmfence.languages.context import Context, Invocation, Options
from rmfence.model.source import Language, Source
from rmfence.model.target import Target

HEAD = "import argparse, os, shutil, sys\nfrom pathlib import Path\n"
ARGV = 'shutil.rmtree(sys.argv[1] if len(sys.argv) > 1 else "build")'
ARGPARSE = """
    parser = argparse.ArgumentParser()
    parser.add_argument("name", nargs="?", default="all")
    parser.add_argument("-o", "--out-dir", type=Path, default="out")
    parser.add_argument("--dry-run", action="store_true")
    args = parser.parse_args()
    if not args.dry_run:
        shutil.rmtree(args.out_dir / args.name)
"""
CLICK = """
    import click
    @click.command()
    @click.argument("folder")
    @click.option("--sub", default="html")
    def main(folder, sub):
        shutil.rmtree(os.path.join(folder, sub))
"""


@pytest.mark.parametrize(
    ("script", "arguments", "expected"),
    [
        (ARGV, ["mirror"], ["mirror"]),
        (ARGV, [], ["build"]),
        ("for each in sys.argv[1:]: shutil.rmtree(each)", ["a", "b"], ["a", "b"]),
        ('if "--yes" in sys.argv: shutil.rmtree("a")', ["--no"], []),
        ('shutil.rmtree(os.getenv("SET", "a") + os.getenv("UNSET", "/b"))', [], ["value/b"]),
        (ARGPARSE, [], ["out/all"]),
        (ARGPARSE, ["--out=site", "old"], ["site/old"]),
        (ARGPARSE, ["--dry-run"], []),
        (CLICK, ["site"], ["site/html"]),
    ],
)
def test_target(script, arguments, expected):
    source = Source("/project/script.py", HEAD + textwrap.dedent(script), Language.PYTHON)
    given = tuple(Target((each,)) for each in arguments)
    invocation = Invocation(given, {"SET": Target(("value",))}, has_no_other_variables=True)
    found = analyse(source, Context(lambda *_: None, Options()), invocation)
    assert [str(deletion.target) for deletion in found.deletions] == expected
