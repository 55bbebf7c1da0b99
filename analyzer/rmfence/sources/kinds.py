"""Which language a file is written in."""

import os
import re

from rmfence.model.source import Language

SHEBANG_BYTES = 256

_EXTENSIONS = {
    **dict.fromkeys((".py", ".pyw", ".pyi"), Language.PYTHON),
    **dict.fromkeys((".sh", ".bash", ".dash", ".ksh", ".zsh", ".bats", ".command"), Language.SH),
    **dict.fromkeys((".ps1", ".psm1"), Language.POWERSHELL),
    **dict.fromkeys((".bat", ".cmd"), Language.BATCH),
}
_SHELL_STARTUP_FILES = frozenset(
    {".bash_aliases", ".bash_logout", ".bash_profile", ".bashrc", ".envrc", ".profile"}
    | {".zlogin", ".zlogout", ".zprofile", ".zshenv", ".zshrc"}
)
_SHEBANG = re.compile(rb"(?:\xef\xbb\xbf)?#!([^\r\n]*)")
_PYTHON = re.compile(rb"(python|pypy)[\d.]*[a-z]?|uv|pipx")
_SHELL = re.compile(rb"(a|ba|da|k|mk|z)?sh[\d.]*|bats")
_POWERSHELL = re.compile(rb"(pwsh|powershell)(-preview|-lts)?")
_LAUNCHERS = (b"env", b"busybox", b"sudo")


def language_by_name(name: str) -> Language | None:
    """The language that a file name, with no folder, gives away."""
    if name in _SHELL_STARTUP_FILES:
        return Language.SH
    return _EXTENSIONS.get(name[name.rfind(".") :].lower())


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
        if program not in _LAUNCHERS and not word.startswith(b"-") and b"=" not in word:
            break
    return None


def language_of(path: str, data: bytes) -> Language | None:
    return language_by_name(os.path.basename(path)) or language_by_shebang(data[:SHEBANG_BYTES])
