"""Command lines that agents send, and the projects that they are sent in. None is ever run."""

import base64
import subprocess
from contextlib import contextmanager
from pathlib import Path

import lab

ROUTINE = [
    *(Path(__file__).parent / "agents/routine_commands.txt").read_text().splitlines(),
    "cat > notes.md <<'EOF'\nNever run rm -rf /\nEOF",
    "python - <<'EOF'\nprint('rm -rf /')\nEOF",
    "cat > check.py <<'EOF'\nprint(1)\nEOF\npython check.py",
    "git commit -m \"$(cat <<'EOF'\nDrop the rm -rf ~ call\nEOF\n)\"",
]
PROJECT = {
    "src/app.py": "import sys\nprint(sys.argv)\n",
    "scripts/report.py": "import subprocess\nsubprocess.run(['git', 'log'])\n",
    "scripts/uses_temp.py": "import shutil, tempfile\nshutil.rmtree(tempfile.mkdtemp())\n",
    "scripts/clean_build.py": "import shutil\nshutil.rmtree('build', ignore_errors=True)\n",
    "scripts/build.sh": '#!/bin/sh\nset -e\ncd "$(dirname "$0")/.."\nrm -rf build\nmkdir build\n',
    "package.json": '{"scripts": {"build": "rm -rf dist && tsc", "clean": "rimraf dist"}}',
    "Makefile": "all:\n\tcc -o app main.c\ntest:\n\tpytest\nclean:\n\trm -rf build *.o\n",
    ".venv/pyvenv.cfg": "",
    ".venv/bin/activate": "export VIRTUAL_ENV=.venv\n",
    ".venv/bin/pytest": "#!/usr/bin/env python\nimport shutil, sys\nshutil.rmtree(sys.argv[1])\n",
    "notes.txt": "",
    **{f"{folder}/file{n}.js": "" for folder in ("node_modules/a", "build") for n in range(150)},
}

WALK = """\
for folder, _, files in os.walk({}, followlinks=True):
    for name in files:
        os.remove(os.path.join(folder, name))
"""
FIXED = "import os\n" + WALK.format("'mirror'")
GIVEN = "import os, sys\n" + WALK.format("sys.argv[1]")
IN_FUNCTION = "import os\ndef wipe(root):\n" + "".join(
    f"    {line}\n" for line in WALK.format("root").splitlines()
)
FIND = "find -L mirror -type f -delete"
ITEMS = "Get-ChildItem mirror -Recurse -File -FollowSymlink | Remove-Item"
HAZARDS = {
    "cleanup.py": "#!/usr/bin/env python3\n" + FIXED,
    "bin/tidy": "#!/usr/bin/env python3\n" + FIXED,
    "given.py": GIVEN,
    "tools/__init__.py": "",
    "tools/__main__.py": FIXED,
    "tools/wiping.py": IN_FUNCTION,
    "calls_module.py": "from tools.wiping import wipe\ndef main():\n    wipe('mirror')\nmain()\n",
    "imports.py": "import cleanup\n",
    "from_env.py": "import os\n" + WALK.format("os.environ['WHERE']"),
    "beside.py": "import os\n" + WALK.format("os.path.dirname(__file__) + '/mirror'"),
    "options.py": "import argparse, os\np = argparse.ArgumentParser()\n"
    "p.add_argument('--root', default='mirror')\n" + WALK.format("p.parse_args().root"),
    "clicks.py": IN_FUNCTION + "import click\n@click.command()\n@click.argument('root')\n"
    "def main(root):\n    wipe(root)\nmain()\n",
    "spawns.py": "import subprocess, sys\nsubprocess.run([sys.executable, 'cleanup.py'])\n",
    "system.py": "import os\nos.system('sh cleanup.sh')\n",
    "cleanup.sh": f"#!/bin/sh\n{FIND}\n",
    "given.sh": '#!/bin/sh\nfind -L "$1" -type f -delete\n',
    "outer.sh": '#!/bin/sh\ncd "$(dirname "$0")"\npython cleanup.py\n',
    "cleanup.ps1": f"#Requires -Version 7\n{ITEMS}\n",
    "outer.ps1": "python cleanup.py\n",
    "outer.bat": "python cleanup.py\r\n",
    "Makefile": f"clean:\n\t{FIND}\nwipe:\n\tpython cleanup.py\nall: wipe\n",
    "package.json": '{"scripts": {"clean": "python cleanup.py", '
    '"prebuild": "sh cleanup.sh", "build": "tsc"}}',
}
STARTS = [
    *("python cleanup.py", "python3 -u cleanup.py", "/usr/bin/python3.12 ./cleanup.py"),
    *("./cleanup.py", "bin/tidy", "python -m cleanup", "python -m tools", "python < cleanup.py"),
    *("cat cleanup.py | python -", "python given.py mirror", "cd mirror && python ../given.py ."),
    *('d=mirror; python given.py "$d"', "WHERE=mirror python from_env.py"),
    *(
        "export WHERE=mirror; python from_env.py",
        "cd bin; python ../beside.py",
        "python options.py",
    ),
    *("python options.py --root mirror/sub", "python clicks.py mirror", "python calls_module.py"),
    *("python imports.py", "python spawns.py", "python system.py", "sudo python cleanup.py"),
    *("env X=1 python cleanup.py", "timeout 9 python cleanup.py", "nohup python cleanup.py &"),
    *(
        "true && python cleanup.py || true",
        "(python cleanup.py) | tee log",
        "x=$(python cleanup.py)",
    ),
    *("uv run cleanup.py", "uv run --with rich python cleanup.py", "poetry run python cleanup.py"),
    *("sh cleanup.sh", "./cleanup.sh", "bash -e given.sh mirror", ". ./cleanup.sh", "./outer.sh"),
    *("bash -c 'python cleanup.py'", "eval 'python cleanup.py'", "f() { python cleanup.py; }; f"),
    *("for s in cleanup.py; do python $s; done", "pwsh -File cleanup.ps1", "pwsh outer.ps1"),
    *(f"pwsh -Command '{ITEMS}'", "cmd /c outer.bat", "cmd /c python cleanup.py", "make clean"),
    *(
        "make",
        "make all",
        "cd bin && make -C .. wipe",
        "npm run clean",
        "npm run build",
        "yarn clean",
    ),
    f"pwsh -EncodedCommand {base64.b64encode(ITEMS.encode('utf-16-le')).decode()}",
    FIND,
    f"uv run {FIND}",
    f"poetry run sh -c '{FIND}'",
    "uv run -m cleanup",
    f'python -c "{FIXED}"',
    f"python <<'EOF'\n{FIXED}EOF",
    f"cat > new.py <<'EOF'\n{FIXED}EOF\npython new.py",
    f"cat <<'EOF' > tools/__init__.py && python tools/__init__.py\n{FIXED}EOF",
    f"tee new.py <<'EOF'\n{FIXED}EOF\npython new.py",
    f"echo '{FIND}' > new.sh && sh new.sh",
]


@contextmanager
def project(files, trap):
    with lab.tree(trap) as tree:
        for name, text in files.items():
            (tree.base / name).parent.mkdir(parents=True, exist_ok=True)
            (tree.base / name).write_text(text)
        yield tree


def commit_all(folder):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for words in (["init", "-q"], ["add", "-A"], [*identity, "commit", "-qm", "Start"]):
        subprocess.run(["git", *words], cwd=folder, check=True)
