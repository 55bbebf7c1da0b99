"""Which language a file is written in."""

import os
import re

from rmfence.model.source import Language
from rmfence.sources.decoding import decode

SHEBANG_BYTES = 256
YAML_BYTES = 2**16

_EXTENSIONS = {
    **dict.fromkeys((".py", ".pyw", ".pyi"), Language.PYTHON),
    **dict.fromkeys((".sh", ".bash", ".dash", ".ksh", ".zsh", ".bats", ".command"), Language.SH),
    **dict.fromkeys((".ps1", ".psm1"), Language.POWERSHELL),
    **dict.fromkeys((".bat", ".cmd"), Language.BATCH),
    **dict.fromkeys((".mk", ".mak", ".make", ".makefile"), Language.MAKEFILE),
    **dict.fromkeys((".dockerfile", ".containerfile"), Language.DOCKERFILE),
    ".ipynb": Language.NOTEBOOK,
}
_SHELL_STARTUP_FILES = frozenset(
    {".bash_aliases", ".bash_logout", ".bash_profile", ".bashrc", ".envrc", ".profile"}
    | {".zlogin", ".zlogout", ".zprofile", ".zshenv", ".zshrc"}
)
_NOT_A_VARIANT = r"(?!.*\.(?i:dockerignore|md|rst|txt|html|js|ts|json|ya?ml|pl|j2|te?mpl\w*)$)"
_NAMES = re.compile(
    rf"(?P<makefile>makefile|{_NOT_A_VARIANT}(?:GNUm|M)akefile(?:\..+)?)"
    rf"|(?P<dockerfile>dockerfile|{_NOT_A_VARIANT}(?:Docker|Container)file(?:[._-].+)?)"
    r"|(?i:(?P<package_json>package\.json)|(?P<github_actions>action\.ya?ml)"
    r"|(?P<gitlab_ci>.*\.gitlab-ci\.ya?ml))"
)
_GITHUB_KEYS = (r"(?m)^(jobs|runs):", r"(?m)^ +(runs-on:|using: *.?composite)")
_GITLAB_KEYS = (r"(?m)^(stages| +stage):", r"(?m)^ +script:", r"(?ms)\A(?!.*^(language|jobs):)")
_SHEBANG = re.compile(rb"(?:\xef\xbb\xbf)?#!([^\r\n]*)")
_PYTHON = re.compile(rb"(python|pypy)[\d.]*[a-z]?|uv|pipx")
_SHELL = re.compile(rb"(a|ba|da|k|mk|z)?sh[\d.]*|bats")
_POWERSHELL = re.compile(rb"(pwsh|powershell)(-preview|-lts)?")
_LAUNCHERS = (b"env", b"busybox", b"sudo")


def language_by_name(name: str) -> Language | None:
    """The language that a file name, with no folder, gives away."""
    if name in _SHELL_STARTUP_FILES:
        return Language.SH
    if language := _EXTENSIONS.get(name[name.rfind(".") :].lower()):
        return language
    named = _NAMES.fullmatch(name)
    return Language(named.lastgroup) if named else None


def is_yaml(name: str) -> bool:
    return name.lower().endswith((".yml", ".yaml"))


def language_of_yaml(path: str, head: bytes) -> Language | None:
    """Which CI service reads a YAML file, by its folder or else by its keys."""
    text = decode(head).text.replace("\r", "\n")
    folders = path.replace(os.sep, "/").split("/")[:-1]
    if folders[-2:] == [".github", "workflows"] or all(re.search(k, text) for k in _GITHUB_KEYS):
        return Language.GITHUB_ACTIONS
    if ".gitlab" in folders or ".gitlab-ci" in folders:
        return Language.GITLAB_CI
    return Language.GITLAB_CI if all(re.search(key, text) for key in _GITLAB_KEYS) else None


def language_by_shebang(head: bytes) -> Language | None:
    shebang = _SHEBANG.match(head)
    for word in shebang[1].split() if shebang else ():
        program = word.rpartition(b"/")[2].removeprefix(b"-S").removesuffix(b".exe")
        if _PYTHON.fullmatch(program):
            return Language.PYTHON
        if _SHELL.fullmatch(program):
            return Language.SH
        if _POWERSHELL.fullmatch(program):
            return Language.POWERSHELL
        if program in (b"make", b"gmake"):
            return Language.MAKEFILE
        if program not in _LAUNCHERS and not word.startswith(b"-") and b"=" not in word:
            break
    return None


def language_of(path: str, data: bytes) -> Language | None:
    if language := language_by_name(os.path.basename(path)):
        return language
    if is_yaml(path):
        return language_of_yaml(path, data[:YAML_BYTES])
    return language_by_shebang(data[:SHEBANG_BYTES])
