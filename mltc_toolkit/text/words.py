"""Splits text into words, in any script."""

import re
import unicodedata
from functools import cache

# Scripts that put no spaces between words.
_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_SOUTHEAST_ASIAN = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_UNSPACED = re.compile(f"([{_IDEOGRAPHS}]+)|[{_SOUTHEAST_ASIAN}]+")
_INVISIBLE = "\u00ad\u200c\u200d\u2060"

_ASCII = bytes(range(128))
_LOWER_OR_SPACE = bytes(
    byte if byte > 127 else ord(chr(byte).lower()) if chr(byte).isalnum() else 32
    for byte in range(256)
)


def split_words(text: str) -> list[str]:
    """Lower-cased runs of letters, marks and digits; character n-grams in unspaced scripts."""
    # Translating bytes is several times as fast as a regular expression.
    if not text.isascii():
        text = _simplify(text)
    return text.encode().translate(_LOWER_OR_SPACE).decode().split()


def _simplify(text: str) -> str:
    """Does for the other characters what the byte table does for ASCII."""
    text = unicodedata.normalize("NFKC", text)
    encoded = text.encode(errors="surrogatepass")
    others = set(encoded.translate(None, _ASCII).decode(errors="surrogatepass"))
    for character in others:
        if not _is_in_word(character):
            text = text.replace(character, "" if character in _INVISIBLE else " ")
    present = "".join(others)
    if present != present.lower():
        text = text.replace("İ", "i").lower()
    return _UNSPACED.sub(_ngrams, text) if _UNSPACED.search(present) else text


@cache
def _is_in_word(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMN"


def _ngrams(match: re.Match[str]) -> str:
    run, size = match[0], 2 if match[1] else 3
    grams = (run[start : start + size] for start in range(max(1, len(run) - size + 1)))
    return f" {' '.join(grams)} "
