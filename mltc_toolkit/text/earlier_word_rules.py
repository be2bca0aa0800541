"""The rules of `analysis.word-rules=1` and `2`, by which stored models go on splitting text."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

from mltc_toolkit.core.languages import language_code
from mltc_toolkit.text.word_breaks import HANGUL, LOWER, Spans, character_class, word_spans
from mltc_toolkit.text.word_rules import WordRules

# Scripts that put no spaces between words.
_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_SOUTHEAST_ASIAN = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_UNSPACED = re.compile(f"([{_IDEOGRAPHS}]+)|[{_SOUTHEAST_ASIAN}]+")
_INVISIBLE = "\u00ad\u200c\u200d\u2060"

_ASCII = bytes(range(128))
_LOWER_OR_NUL = bytes(
    byte if byte > 127 else ord(chr(byte).lower()) if chr(byte).isalnum() else 0
    for byte in range(256)
)


class _Rules1(WordRules):
    """All punctuation parts words, and scripts without spaces give n-grams of one length."""

    version = 1
    has_spans = False

    def words(self, text: str, language: str = "") -> list[str]:
        simple = text if text.isascii() else _simplify(text)
        packed = simple.encode().translate(_LOWER_OR_NUL).decode()
        return [word for word in packed.split("\0") if word]


class _Rules2(WordRules):
    """Korean is split at spaces only, and Vietnamese keeps its variant spellings."""

    version = 2

    def spans(self, text: str) -> Spans:
        return word_spans(text, _hangul_as_letters)

    def normalized(self, written: Sequence[str], language: str) -> list[str]:
        return super().normalized(written, "" if language_code(language) == "vi" else language)


EARLIER_RULES = {1: _Rules1(), 2: _Rules2()}


def _hangul_as_letters(character: str) -> int:
    kind = character_class(character)
    return LOWER if kind == HANGUL else kind


def _simplify(text: str) -> str:
    """Does for the other characters what the byte table does for ASCII."""
    text, letters = _without_symbols(text)
    if not all(map(_is_settled, letters)):
        text, letters = _without_symbols(unicodedata.normalize("NFKC", text))
    if letters != letters.lower():
        text = text.replace("İ", "i").lower()
    return _UNSPACED.sub(_ngrams, text) if _UNSPACED.search(letters) else text


def _without_symbols(text: str) -> tuple[str, str]:
    """The text with spaces for what is no part of a word, and its letters outside ASCII."""
    encoded = text.encode(errors="surrogatepass")
    letters = ""
    for character in set(encoded.translate(None, _ASCII).decode(errors="surrogatepass")):
        if unicodedata.category(character)[0] in "LMN":
            letters += character
        else:
            text = text.replace(character, "" if character in _INVISIBLE else " ")
    return text, letters


@cache
def _is_settled(letter: str) -> bool:
    """Whether normalising, which is slow, leaves it alone whatever stands before it."""
    combines = unicodedata.category(letter)[0] == "M" or "\u1100" <= letter <= "\u11ff"
    return not combines and unicodedata.is_normalized("NFKC", letter)


def _ngrams(match: re.Match[str]) -> str:
    run = match[0]
    size = 2 if match[1] else 3
    grams = (run[start : start + size] for start in range(max(1, len(run) - size + 1)))
    return f" {' '.join(grams)} "
