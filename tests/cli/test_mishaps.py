"""Real mishaps, not simulated errors. Each gets a message and loses nothing."""

import errno
import json
import os
import shlex
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout, suppress
from io import StringIO
from pathlib import Path

import pytest

import lab
from rmfence.cli import main
from rmfence.reports import FORMATS
from scanning import INCIDENT

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes, modes and signals")
SHELL = 'rm -r "$a"/*\n'
_SECONDS_BEFORE_A_HANG = 120
# Runs `action` just before the first audited operation, such as a rename, that names `marker`.
_INTERFERING = """
import os, signal, sys
from rmfence.cli import main
wanted, marker, action, *arguments = sys.argv[1:]
signal.signal(signal.SIGINT, signal.default_int_handler)
def interfere(event, details, done=[]):
    if event == wanted and marker in str(details) and not done:
        done.append(True)
        exec(action)
sys.addaudithook(interfere)
sys.exit(main(arguments))
"""
CTRL_C = "signal.raise_signal(signal.SIGINT)"


@pytest.fixture(autouse=True)
def root(project, tmp_path_factory, monkeypatch):
    for name in ("HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, str(tmp_path_factory.mktemp("home")))
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    return project({"a.py": INCIDENT, "a.sh": SHELL, "out/x": "x"})


def run(line, launcher=("-m", "rmfence"), **options):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [sys.executable, "-B", *launcher, *shlex.split(line)]
    done = subprocess.run(command, timeout=_SECONDS_BEFORE_A_HANG, **(streams | options))
    done.stderr = (done.stderr or b"").decode("latin-1")
    assert "Traceback" not in done.stderr
    assert "Errno" not in done.stderr
    return done


def run_here(line):
    """For `lab.unprivileged`: starting a program would give root its powers back."""
    with redirect_stdout(StringIO()) as out, redirect_stderr(StringIO()) as err:
        status = main(line.split())
    return subprocess.CompletedProcess(line, status, out.getvalue(), err.getvalue())


def run_interfering(line, event, marker, action):
    return run(line, ("-c", _INTERFERING, event, marker, action))


def contents():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


USES_OF_A_FILE = [
    "check --baseline odd",
    "check --write-baseline odd",
    "manifest add odd out",
    "rm --manifest odd out",
    "rm --quarantine odd out",
    "quarantine list --quarantine odd",
    "vendor odd",
]
ODD_FILES = {
    "fifo": lambda name: os.mkfifo(name),
    "link loop": lambda name: os.symlink(name, name),
    "binary": lambda name: Path(name).write_bytes(bytes(range(256)) * 9),
    "unreadable": lambda name: Path(name).touch(0),
}


@pytest.mark.parametrize("line", USES_OF_A_FILE)
@pytest.mark.parametrize("kind", ODD_FILES)
def test_an_odd_file_is_named(kind, line):
    ODD_FILES[kind]("odd")
    before = os.lstat("odd")
    done = lab.unprivileged(run_here, line)
    assert done.returncode != 0
    assert "odd" in done.stderr.replace(os.getcwd(), "")
    assert "Errno" not in done.stderr
    assert (os.lstat("odd").st_size, Path("out/x").read_text()) == (before.st_size, "x")


@pytest.mark.parametrize("kind", ODD_FILES)
def test_odd_settings_stop_the_run(kind):
    ODD_FILES[kind]("rmfence.toml")
    done = lab.unprivileged(run_here, "check")
    assert (done.returncode, "rmfence.toml: it " in done.stderr) == (2, True)


@pytest.mark.parametrize("paths", ["", "odd.py a.py"])
@pytest.mark.parametrize(
    ("kind", "cause"), [("fifo", "not a regular file"), ("unreadable", "Permission denied")]
)
def test_an_odd_script_does_not_pass_or_stop_the_others(kind, cause, paths):
    ODD_FILES[kind]("odd.py")
    done = lab.unprivileged(run_here, f"check --output-format=json {paths}")
    found = {each["path"]: each for each in json.loads(done.stdout)["findings"]}
    assert (found["odd.py"]["code"], found["a.py"]["code"]) == ("RMF900", "RMF101")
    assert cause in found["odd.py"]["message"]


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("check --select RMF900", "the folder cannot be listed (Permission denied)"),
        ("rm out", "out cannot be read (Permission denied)"),
        ("rm --missing-ok out/x", "out/x: Permission denied"),
        ("manifest add made.jsonl out", "out: Permission denied"),
        ("quarantine list --quarantine out/q", "out/q: Permission denied"),
        ("check --write-baseline out/b.json", "out/b.json was not written: Permission denied"),
    ],
)
def test_a_closed_folder(line, says):
    os.chmod("out", 0)
    done = lab.unprivileged(run_here, line)
    os.chmod("out", 0o700)
    assert done.returncode != 0
    assert says in done.stdout + done.stderr


def test_a_link_loop_is_not_walked_and_is_an_error_by_name(cli):
    os.symlink("loop.py", "loop.py")
    os.symlink(".", "here")
    assert "Checked 2 files" in cli("check").stdout
    for line in ("check loop.py", "rm --missing-ok loop.py/x"):
        status, _, stderr = cli(*line.split())
        assert (status != 0, os.strerror(errno.ELOOP) in stderr) == (True, True)


def test_a_manifest_may_come_through_a_pipe():
    done = run("rm --dry-run --manifest /dev/stdin out", input=b'["out/x"]')
    assert (done.returncode, done.stderr) == (0, "")


def test_a_failed_move_leaves_no_run_to_hide_the_one_before(cli):
    cli("rm", "a.sh")
    os.chmod("out", 0o500)
    done = lab.unprivileged(run_here, "rm out/x")
    os.chmod("out", 0o700)
    assert "x was not moved (Permission denied); nothing was changed" in done.stderr
    assert "a.sh" in cli("quarantine", "restore").stdout
    assert Path("a.sh").read_text() == SHELL


def test_a_current_folder_that_is_gone(root):
    done = run("check", cwd=root / "out", preexec_fn=lambda: (os.remove("x"), os.rmdir("../out")))
    assert (done.returncode, "current folder no longer exists" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("line", "event", "marker"),
    [
        ("check", "open", "a.sh"),
        ("check --fix a.sh", "os.rename", "a.sh"),
        ("check --fix a.py", "os.link", "safe_delete.py"),
        ("check --write-baseline b.json", "os.link", "b.json"),
        ("manifest add made.jsonl out", "os.listdir", "out"),
        ("rm out", "os.rename", ".new-"),
        ("rm out", "os.rename", "/out'"),
    ],
)
def test_ctrl_c_changes_nothing(cli, line, event, marker):
    before = contents()
    done = run_interfering(line, event, marker, CTRL_C)
    assert (done.returncode, contents()) == (130, before)
    assert done.stderr.startswith("rmfence: interrupted")
    assert "Nothing is in" in cli("quarantine", "list").stdout


def test_ctrl_c_between_two_moves_says_how_to_undo_the_first(cli):
    before = contents()
    done = run_interfering("rm a.py out", "os.rename", "/out'", CTRL_C)
    assert (done.returncode, os.path.exists("a.py")) == (130, False)
    run_id = done.stderr.partition("restoring ")[2].split()[0]
    assert cli("quarantine", "restore", run_id).status == 0
    assert contents() == before


@pytest.mark.parametrize(
    ("line", "name"), [("check --fix a.sh", "a.sh"), ("check --write-baseline b.json", "b.json")]
)
def test_an_edit_made_meanwhile_is_kept(cli, line, name):
    cli("check", "--write-baseline", "b.json", "a.py")
    expected = contents() | {name: b"edited"}
    edit = f"with open({name!r}, 'w') as file: file.write('edited')"
    done = run_interfering(line, "open", ".rmfence-", edit)
    assert (done.returncode, contents()) == (2, expected)
    assert name in done.stderr
    assert "changed after it was read" in done.stderr


@pytest.mark.parametrize(
    "line",
    [
        "check --fix a.sh",
        "check --fix a.py",
        "check --write-baseline b.json",
        "check --write-baseline new.json",
        "manifest add made.jsonl many",
        "vendor .",
    ],
)
def test_a_full_disk(root, line):
    if not lab.CAN_MOUNT:
        pytest.skip("this machine cannot make a private mount namespace")
    lab.in_namespace(_on_a_full_disk, root / "out", line)


def _on_a_full_disk(disk, line):
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "none", disk], check=True)
    os.chdir(disk)
    os.mkdir("many")
    for number in range(os.statvfs(".").f_bsize // 50):
        Path(f"many/{number}").touch()
    Path("a.py").write_text(INCIDENT)
    Path("a.sh").write_text(SHELL)
    run_here("check --write-baseline b.json a.py")
    run_here("manifest add made.jsonl a.py")
    with suppress(OSError):
        Path("filler").write_bytes(bytes(2**21))
    before = contents()
    done = run(line)
    assert (done.returncode, "No space left on device" in done.stderr) == (2, True)
    after = contents()
    assert after.pop("made.jsonl").startswith(before.pop("made.jsonl"))
    assert after == before
    os.remove("filler")
    assert run(line).returncode != 2
    if "manifest" in line:
        assert run("rm --dry-run --manifest made.jsonl many a.py").returncode == 0


def test_a_manifest_cut_short_in_its_header_can_be_used_again():
    import resource

    line = "manifest add made.jsonl out"
    done = run(line, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9, 9)))
    assert (done.returncode, "File too large" in done.stderr) == (2, True)
    assert run(line).returncode == 0


PRINTING = [
    *(f"check --output-format {name}" for name in FORMATS),
    "check --diff",
    "check --help",
    "review -c 'rm -r out/*'",
    "review --output-format json -c 'rm -r out/*'",
    "explain RMF101",
    "rm out",
    "quarantine list",
    "vendor out",
    "completion fish",
    "hook install claude",
]


@pytest.mark.parametrize("line", PRINTING)
def test_a_closed_pipe(line):
    reader, writer = os.pipe()
    os.close(reader)
    done = run(line, stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr, os.path.exists("out/x")) == (141, "", True)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("line", ["check", "check --diff", "rm out"])
def test_output_to_a_full_disk(line):
    with open("/dev/full", "wb") as full:
        done = run(line, stdout=full)
    message = "rmfence: error: the output could not be written: No space left on device\n"
    assert (done.returncode, done.stderr) == (2, message)


@pytest.mark.parametrize("descriptor", [1, 2])
def test_a_closed_stream_does_not_stop_a_fix(descriptor):
    done = run("check --fix a.py", preexec_fn=lambda: os.close(descriptor))
    assert (done.returncode, "safe_delete" in Path("a.py").read_text()) == (0, True)
    assert b"created" not in done.stdout


@pytest.mark.parametrize("line", [*PRINTING, "check --fix", "check 無", "manifest add m 無"])
def test_a_cp1252_console_changes_only_the_spelling(project, line):
    def outcome(encoding):
        folder = f"日本/{encoding}"
        text = INCIDENT.replace("mirror", "鏡")
        project({f"{folder}/é語.py": text, f"{folder}/out/語": ""})
        done = run(line, cwd=folder, env=os.environ | {"PYTHONIOENCODING": encoding})
        return done.returncode, done.stdout.count(b"\n"), done.stderr.count("\n")

    assert outcome("cp1252") == outcome("utf-8")


@pytest.mark.parametrize(
    ("output_format", "spelled"),
    [
        ("text", b"\xe9\\u8a9e.py"),
        ("json", b"\\u00e9\\u8a9e.py"),
        ("sarif", b"%C3%A9%E8%AA%9E.py"),
        ("github", "file=é語.py".encode()),
    ],
)
def test_how_a_name_reaches_a_cp1252_pipe(project, output_format, spelled):
    project({"é語.py": INCIDENT})
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert spelled in run(f"check --output-format {output_format}", env=environment).stdout
