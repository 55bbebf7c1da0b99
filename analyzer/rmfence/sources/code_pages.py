"""Which legacy code page a batch or PowerShell file was saved in. Nothing in it has to say so.

The choice matters most for Shift JIS, GBK and Big5, where a character's second byte can be that of
a backslash, a caret or a pipe.
"""

import re

from rmfence.model.source import Language

_CHCP = re.compile(rb"(?im)(?:^|&)[ \t@]*(?:\d?>\s*nul\s+)?chcp(?:\.com)?[ \t]+(\d{3,4})\b")
# The bytes of each page's punctuation, kana and everyday ideographs.
_EVERYDAY = {
    "cp932": re.compile(rb"[\x81-\x83\x88-\x98].|[\xa6-\xdf]", re.DOTALL),
    "gbk": re.compile(rb"[\xa1-\xa3\xb0-\xd7][\xa1-\xfe]"),
    "cp950": re.compile(rb"[\xa1-\xc6].", re.DOTALL),
}
_WEAK_EVIDENCE = 0.6
# Read as double-byte text, an accent becomes a lone character that touches the rest of its word.
_NOT_AN_ACCENT = re.compile(r"[^\0-\x7f]{2,}|(?<![A-Za-z])[^\0-\x7f](?![A-Za-z])")
_NOT_ASCII = re.compile(r"[^\0-\x7f]")
_INVALID = re.compile("[\udc80-\udcff]")


def code_page(data: bytes, language: Language) -> str:
    """The encoding of a script that is not valid UTF-8."""
    as_utf8 = data.decode("utf-8", "surrogateescape")
    if 2 * len(_INVALID.findall(as_utf8)) < len(_NOT_ASCII.findall(as_utf8)):
        return "utf-8"  # With a few stray bytes.
    for number in _CHCP.findall(data):
        if _text_in(named := f"cp{int(number)}", data) is not None:
            return named
    likeliest = max(_EVERYDAY, key=lambda page: _everyday_share(page, data))
    if _everyday_share(likeliest, data) > 0.5:
        return likeliest
    # PowerShell reads the Windows page. cmd reads the DOS page, but editors save in either.
    pages = ("cp1252", "cp850") if language is Language.BATCH else ("cp1252",)
    return max(pages, key=lambda page: sum(map(str.islower, data.decode(page, "ignore"))))


def _text_in(page: str, data: bytes) -> str | None:
    """None unless the page exists, agrees with ASCII, and has a character for all the bytes."""
    try:
        return data.decode(page) if b"chcp %\n".decode(page) == "chcp %\n" else None
    except (LookupError, UnicodeError):
        return None


def _everyday_share(page: str, data: bytes) -> float:
    """How much of what is not ASCII reads as ordinary text in a double-byte page."""
    text = _text_in(page, data)
    if text is None:
        return 0
    spellings = (char.encode(page) for char in "".join(_NOT_AN_ACCENT.findall(text)))
    everyday = list(filter(_EVERYDAY[page].fullmatch, spellings))
    # Half-width katakana take one byte, as guillemets and Latin capitals do, so they prove little.
    wide = sum(len(each) == 2 for each in everyday)
    evidence = wide and wide + _WEAK_EVIDENCE * (len(everyday) - wide)
    return evidence / len(_NOT_ASCII.findall(text))
