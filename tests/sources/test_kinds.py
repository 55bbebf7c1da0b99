import pytest

from rmfence.model.source import Language
from rmfence.sources.decoding import decode
from rmfence.sources.discovery import discover
from rmfence.sources.kinds import language_of

NAMES = {
    "a.py": Language.PYTHON,
    "a.sh": Language.SH,
    "A.PS1": Language.POWERSHELL,
    "a.psm1": Language.POWERSHELL,
    "a.Bat": Language.BATCH,
    "a.cmd": Language.BATCH,
    "Makefile": Language.MAKEFILE,
    "src/Makefile.am": Language.MAKEFILE,
    "rules.mk": Language.MAKEFILE,
    "Dockerfile.dev": Language.DOCKERFILE,
    "Containerfile": Language.DOCKERFILE,
    ".github/workflows/a.yaml": Language.GITHUB_ACTIONS,
    "setup/action.yml": Language.GITHUB_ACTIONS,
    ".gitlab-ci.yml": Language.GITLAB_CI,
    ".gitlab/ci/a.yml": Language.GITLAB_CI,
    "web/package.json": Language.PACKAGE_JSON,
    "a.ipynb": Language.NOTEBOOK,
    **dict.fromkeys(["Makefile.PL", "Dockerfile.dockerignore", "a.yml", "a.json", "a.csh"]),
}


@pytest.mark.parametrize(("name", "language"), NAMES.items())
def test_a_named_file_is_taken_or_skipped_by_its_kind(tmp_path, name, language):
    assert language_of(name, b"") is language
    path = tmp_path / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    found = discover([str(path)], lambda _: None, skip_unknown=True)
    assert [each.language for each in found] == ([language] if language else [])


def test_a_pwsh_shebang():
    assert language_of("tool", b"#!/usr/bin/env pwsh\n") is Language.POWERSHELL


def test_other_yaml_is_left_alone(tmp_path):
    (tmp_path / "data.yml").write_text("[rm -rf")
    (tmp_path / "ci.yml").write_text("jobs:\n  a:\n    runs-on: x\n")
    [found] = discover([str(tmp_path)], lambda _: None)
    assert found.language is Language.GITHUB_ACTIONS


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf16_that_does_not_start_in_latin(encoding):
    text = "# 掃除\r\ndel x\r\n"
    assert decode(text.encode(encoding), Language.POWERSHELL).text == text


@pytest.mark.parametrize("encoding", ["cp932", "cp866", "cp1251"])
def test_a_legacy_code_page_survives_an_edit(encoding):
    decoded = decode("rem Да\r\ndel x".encode(encoding), Language.BATCH)
    assert decoded.encode(decoded.text.replace("x", "y")) == "rem Да\r\ndel y".encode(encoding)


@pytest.mark.parametrize("name", ["CI.YML", "ci.yml"])
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-16", "\r\n"), ("utf-8", "\r")])
def test_a_workflow_is_known_however_it_was_saved(name, encoding, line_end):
    text = line_end.join(["on: push", "jobs:", "  a:", "    runs-on: x"])
    assert language_of(name, text.encode(encoding)) is Language.GITHUB_ACTIONS


def test_a_package_file_is_known_in_upper_case():
    assert language_of("package.JSON", b"{}") is Language.PACKAGE_JSON
