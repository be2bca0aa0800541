"""Character n-grams of words, which compounds and inflected forms share with their stems."""

import sys
import unicodedata
from collections.abc import Sequence

import numpy as np

from mltc_toolkit.core.algebra.groups import offsets_of
from mltc_toolkit.core.compiling import njit
from mltc_toolkit.text.tokens import Tokens
from mltc_toolkit.text.word_breaks import code_points, is_invisible, learn_characters

_LENGTH = 4
_BREAK, _SKIPPED = 1, 2
#: Each code point's small letter without accents, one of the above, or 0 until a text has had it.
_letters = np.zeros(sys.maxunicode + 1, np.uint16)


def character_ngrams(texts: Sequence[str]) -> Tokens:
    """A term for each four adjacent characters of a word, counting a space on either side."""
    codes = code_points("\0".join(texts))
    learn_characters(codes, _letters, _plain_letter)
    return Tokens(*_ngrams(codes, _letters, offsets_of([len(text) + 1 for text in texts])))


def _plain_letter(character: str) -> int:
    """Inflection changes accents too, as in Haus and Häuser."""
    plain = unicodedata.normalize("NFKD", character)
    if "\u0300" <= character <= "\u036f" or is_invisible(character):
        return _SKIPPED
    if unicodedata.category(character)[0] not in "LMN":
        return _BREAK
    is_accented = all("\u0300" <= mark <= "\u036f" for mark in plain[1:])
    letter = (plain[0] if is_accented else character).upper().casefold()[0]
    return max(_SKIPPED + 1, ord(letter) & 0xFFFF)


@njit(cache=True, nogil=True)
def _ngrams(
    codes: np.ndarray, letters: np.ndarray, bounds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`window` holds the last four letters, of 16 bits each."""
    terms, offsets = np.empty(len(codes) + 1, np.uint64), np.zeros(len(bounds), np.int64)
    size = np.uint64(0)
    for text in range(len(bounds) - 1):
        window, length = np.uint64(_BREAK), 1
        for code in codes[bounds[text] : bounds[text + 1]]:
            letter = letters[code]
            if letter != _SKIPPED:
                window, length = window << np.uint64(16) | np.uint64(letter), length + 1
                terms[size] = (window ^ window >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15)
                size += np.uint64(length >= _LENGTH)
                window, length = (np.uint64(_BREAK), 1) if letter == _BREAK else (window, length)
        offsets[text + 1] = size
    return terms[:size], offsets
