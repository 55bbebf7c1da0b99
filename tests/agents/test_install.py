"""`rmfence hook install`, `uninstall` and `doctor`, in a temporary home and project."""

import json
import os
import sys

import pytest

from rmfence.agents import install
from rmfence.agents.calls import Host

FILES = {
    "claude": (".claude/settings.json", "PreToolUse", "timeout", 20),
    "codex": (".codex/hooks.json", "PreToolUse", "timeout", 20),
    "gemini": (".gemini/settings.json", "BeforeTool", "timeout", 20000),
    "cursor": (".cursor/hooks.json", "beforeShellExecution", "timeout", 20),
    "copilot": (".github/hooks/rmfence.json", "preToolUse", "timeoutSec", 20),
    "vscode": (".github/hooks/rmfence.json", "preToolUse", "timeoutSec", 20),
}
CLAUDE = FILES["claude"][0]
needs_sh = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch, project):
    folder = tmp_path_factory.mktemp("home")
    for name in ("HOME", "USERPROFILE", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, str(folder))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.mark.parametrize("scope", ["project", "user"])
@pytest.mark.parametrize("host", FILES)
def test_install_and_uninstall(host, scope, cli, tmp_path, home):
    name, event, timeout_key, timeout = FILES[host]
    path = tmp_path / name if scope == "project" else home / name.replace(".github", ".copilot")
    assert cli("hook", "install", host, "--scope", scope).status == 0
    written = path.read_bytes()
    (entry,) = json.loads(written)["hooks"][event]
    (handler,) = entry["hooks"] if host in ("claude", "codex", "gemini") else [entry]
    assert handler[timeout_key] == timeout
    assert os.path.isabs(handler.get("bash", handler.get("command")).strip("&' "))
    assert "already installed" in cli("hook", "install", host, "--scope", scope).stdout
    assert path.read_bytes() == written
    assert cli("hook", "uninstall", "--scope", scope).status == 0
    assert not path.exists()


@pytest.mark.parametrize(("indent", "line_end"), [(2, "\n"), (4, "\r\n"), ("\t", "\n")])
def test_the_rest_is_kept(indent, line_end, cli, project):
    theirs = {"matcher": "Bash", "hooks": [{"type": "command", "command": "my-rmfence-hook"}]}
    settings = {"z": "n\xe4in", "hooks": {"PreToolUse": [theirs], "Stop": []}, "a": [1.5, None]}
    text = json.dumps(settings, indent=indent, ensure_ascii=False) + "\n"
    original = text.replace("\n", line_end).encode()
    path = project({CLAUDE: original}) / CLAUDE
    cli("hook", "install", "claude")
    assert json.loads(path.read_bytes())["hooks"]["PreToolUse"][:-1] == [theirs]
    cli("hook", "uninstall", "claude")
    assert path.read_bytes() == original


def test_an_old_path_is_replaced_and_its_neighbour_stays(cli, project):
    group = {"hooks": [{"command": "/old/rmfence-hook"}, {"command": "lint"}]}
    path = project({CLAUDE: json.dumps({"hooks": {"PreToolUse": [group]}})}) / CLAUDE
    cli("hook", "install", "claude")
    theirs, ours = json.loads(path.read_bytes())["hooks"]["PreToolUse"]
    assert theirs == {"hooks": [{"command": "lint"}]}
    assert ours["hooks"] == [install.handler_for(Host.CLAUDE, install.find_executable())]


@pytest.mark.parametrize(
    "text",
    ["{", "[]", "// mine\n{}", '{"hooks": []}', '{"hooks": {"PreToolUse": 1}}', '{"a": 1, "a": 2}'],
)
def test_malformed_settings_are_left_alone(text, cli, project):
    path = project({CLAUDE: text}) / CLAUDE
    outcome = cli("hook", "install", "claude")
    assert outcome.status == 2
    assert "settings.json" in outcome.stderr
    assert path.read_text() == text


def test_a_windows_path_with_a_space():
    path = r"C:\My Tools\rmfence-hook.exe"
    claude = install.handler_for(Host.CLAUDE, path, "win32")
    assert (claude["command"], claude["args"]) == ("C:/My Tools/rmfence-hook.exe", [])
    gemini = install.handler_for(Host.GEMINI, path, "win32")
    assert gemini["command"] == "& 'C:/My Tools/rmfence-hook.exe'"


@pytest.mark.parametrize("original", [b"# Mine\n", b"# Mine", b"# Mine\r\n\r\n"])
@pytest.mark.parametrize(("host", "name"), [("claude", "CLAUDE.md"), ("codex", "AGENTS.md")])
def test_the_policy_comes_and_goes(host, name, original, cli, project):
    path = project({name: original}) / name
    for _ in range(2):
        cli("hook", "install", host, "--policy")
    assert path.read_bytes().count(b"## Deleting files") == 1
    cli("hook", "uninstall", host, "--policy")
    assert path.read_bytes() == original


def test_a_policy_with_a_lost_mark_is_left_alone(cli, project):
    text = "<!-- rmfence:begin v1 -->\nmine\n"
    path = project({"AGENTS.md": text}) / "AGENTS.md"
    assert cli("hook", "install", "codex", "--policy").status == 2
    assert path.read_text() == text


@pytest.mark.parametrize("host", FILES)
def test_doctor_passes_only_once_installed(host, cli):
    assert cli("hook", "doctor", host).status == 1
    cli("hook", "install", host)
    outcome = cli("hook", "doctor", host)
    assert outcome.status == 0, outcome.stdout


@needs_sh
@pytest.mark.parametrize(
    ("body", "complaint"),
    [("echo {}", "did not deny"), ("echo hello", "not valid JSON"), ("exit 3", "code 3")],
)
def test_doctor_finds_a_broken_hook(body, complaint, cli, project):
    root = project({"my bin/rmfence-hook": f"#!/bin/sh\n{body}\n"})
    (root / "my bin/rmfence-hook").chmod(0o755)
    install.install(Host.CLAUDE, str(root / CLAUDE), str(root / "my bin/rmfence-hook"))
    outcome = cli("hook", "doctor")
    assert outcome.status == 1
    assert complaint in outcome.stdout
