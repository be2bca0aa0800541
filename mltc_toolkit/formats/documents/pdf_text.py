"""Mends the text that a PDF gives, and tells text from the codes of fonts that name no letters."""

import re
import unicodedata
from typing import Any

#: TeX sets an accent as a character of its own, before its letter.
_COMBINING = {accent: unicodedata.normalize("NFKD", accent)[-1] for accent in "¨´˜˘˚˙¯˝¸˛"}
_COMBINING |= {"`": "\u0300", "ˆ": "\u0302", "ˇ": "\u030c"}
_ACCENTED = re.compile(
    r"(?P<before>[cCsStT](?=¸)|[aeAE](?=˛))(?P<below>[¸˛])"  # these may follow their letter
    r"|(?P<accent>[¨ˆ˜ˇ˘˚˙¯˝¸˛]"
    r"|´(?!s\b)"  # not the apostrophe of it´s
    r"|(?<=[^\W\d])`|`(?= ?[aeAE] ))"  # nor an opening quotation mark
    r" ?(?P<letter>[a-zA-Zı])"
)
_LIGATURE = re.compile("[\ufb00-\ufb06]")
#: Control characters, private ones, and the names of glyphs, such as `/G42` and `/uni0041`.
_CODES = re.compile(
    r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]"
    r"|(?:/(?:[a-zA-Z]{1,5}\d[\dA-Fa-f]*+|\d++) ?){5,}|\(cid:\d+\)"
)
#: Such a font's space is a control character, and about every sixth character is a space.
_MOST_CODES = 0.06


def mended(text: str) -> str:
    """With accents on their letters, ligatures as letters, and words whole across soft hyphens."""
    text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    text = re.sub("\u00ad\n?", "", text)
    return _ACCENTED.sub(_composed, text)


def is_garbage(line: str) -> bool:
    """Whether a line is in a font that does not say which letters its glyphs are."""
    codes = sum(map(len, _CODES.findall(line)))
    is_spaced = line.count(" ") > codes
    return codes > 1 and codes > _MOST_CODES * len(line) and not is_spaced


def is_unmapped(font: Any) -> bool:
    """Whether a font's codes are the numbers of its glyphs, with no table of their letters."""
    is_identity = font and str(font.get("/Encoding", "")).startswith("/Identity")
    return bool(is_identity) and "/ToUnicode" not in font


def _composed(found: re.Match[str]) -> str:
    letter = (found["before"] or found["letter"]).replace("ı", "i")
    composed = unicodedata.normalize("NFC", letter + _COMBINING[found["below"] or found["accent"]])
    return composed if len(composed) == 1 else found[0]
