"""Which shell will read a command, where the host does not say."""

import re

from rmfence.model.source import Language

_QUOTED = r"""(?s)<<-?\s*['"]?(\w+)\b.*?\n[ \t]*\1\b|'[^']*'|"[^"]*\""""
_START = r"(?:^|[;&|({\n])[ \t]*"
_NOUNS = ("item", "childitem", "location", "path", "content", "process", "expression", "object")
_POWERSHELL = (
    rf"(?i){_START}(?:remove|get|set|new|test|push|start|invoke|clear|foreach|where)-"
    rf"(?:{'|'.join(_NOUNS)})\b|\$env:"
)
_BATCH = rf"(?i){_START}(?:rd|rmdir|del|erase|cd)\b[^;&|\n]*\s/[sqfd](?=[\s/]|$)"
_SH = rf"{_START}(?:rm\s+-(?:[rR]f|f[rR])v?\b|(?:export\s+)?\w+=)|<<|/dev/null|;\s*(?:do|then)\s"


def guess_shell(command: str, *, on_windows: bool) -> Language:
    lower = command.lower()
    if not on_windows and "$env:" not in lower and not any(f"-{noun}" in lower for noun in _NOUNS):
        return Language.SH  # Without compiling any expression.
    code = re.sub(_QUOTED, lambda quoted: "<<" if quoted[1] else "''", command)
    if re.search(_POWERSHELL, code):
        return Language.POWERSHELL
    if not on_windows or re.search(_SH, code):
        return Language.SH
    return Language.BATCH if re.search(_BATCH, code) else Language.POWERSHELL
