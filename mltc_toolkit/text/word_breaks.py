"""Finds where words start and end, in any script, in compiled code that frees the GIL."""

import re
import sys
import unicodedata
from collections.abc import Callable
from functools import cache

import numpy as np

from mltc_toolkit.core.compiling import njit

# The classes of characters. Those up to MARK make up the words of scripts with spaces.
LOWER, UPPER, DIGIT, MARK = 1, 2, 3, 4
IDEOGRAPH, SOUTHEAST_ASIAN, HANGUL = 5, 6, 7
SPACE, OTHER, LINE_FEED, INVISIBLE, SOFT_HYPHEN, HYPHEN, DOT, APOSTROPHE, MIDDLE_DOT = range(8, 17)
PLUS, SHARP = 17, 18

_SPECIAL = {
    character: kind
    for kind, characters in {
        SPACE: " \t\r\f",
        LINE_FEED: "\n\u2028",
        OTHER: "\u200b",  # invisible too, but it parts words
        SOFT_HYPHEN: "\u00ad\ufffe",  # PDFium writes the second for a hyphen at a line's end
        HYPHEN: "-\u2010",
        DOT: ".",
        APOSTROPHE: "'\"\u2019\u02bc\u05f3\u05f4",
        MIDDLE_DOT: "\u00b7",
        PLUS: "+",
        SHARP: "#\u266f",
    }.items()
    for character in characters
}
#: Scripts that are split into n-grams: kana and Han; Thai, Lao, Burmese and Khmer; Korean.
_NGRAM_SCRIPTS = {
    IDEOGRAPH: ("\u3005\u3007", "\u3040\u30ff", "\u3400\u9fff", "\U00020000\U000323af"),
    SOUTHEAST_ASIAN: ("\u0e00\u0eff", "\u1000\u109f", "\u1780\u17ff"),
    HANGUL: ("\u1100\u115f", "\uac00\ud7a3"),
}
#: Marks that leave a word the same: the grapheme joiner, Hebrew's points and variation selectors.
_OPTIONAL_MARKS = re.compile("[\u034f\u0591-\u05c7\ufe00-\ufe0f\U000e0100-\U000e01ef]")
_CYRILLIC_TO_HEBREW = 0x400, 0x5FF

#: A hash, the start and the end of each word.
Spans = tuple[np.ndarray, np.ndarray, np.ndarray]


def word_spans(text: str, classify: Callable[[str], int]) -> Spans:
    """The words of a text. Words with the same hash are the same in lower case."""
    codes = code_points(text)
    classes = _class_table(classify)
    learn_characters(codes, classes, classify)
    return _spans(codes, classes)


def separated_spans(text: str) -> Spans:
    """The same for words that are already split, with NUL characters between them."""
    codes = code_points(text)
    classes = np.full(codes.max() + 1, LOWER, np.uint16)
    classes[0] = OTHER
    return _spans(codes, classes)


def without_joiners(word: str) -> str:
    """`UK` for `U.K`, and `ferries` for a word that was broken across lines."""
    kept = (c for c in word if not SPACE <= character_class(c) < PLUS)
    return "".join(kept).replace("\u266f", "#")


def code_points(text: str) -> np.ndarray:
    """They end with a NUL, at which every look ahead stops."""
    return np.frombuffer(f"{text}\0".encode("utf-32-le", "surrogatepass"), "<u4")


def learn_characters(codes: np.ndarray, table: np.ndarray, entry: Callable[[str], int]) -> None:
    """Fill in a table by code point, where it still has 0 for one of these."""
    at = _first_missing(codes, table, 0)
    while at < len(codes):
        table[codes[at]] = entry(chr(codes[at]))
        at = _first_missing(codes, table, at)


def is_invisible(character: str) -> bool:
    """Whether a word is the same without it, as without a mark of direction."""
    category = unicodedata.category(character)
    return category == "Cf" or (category == "Mn" and bool(_OPTIONAL_MARKS.match(character)))


@cache
def character_class(character: str) -> int:
    """Which of the classes above it belongs to."""
    normal = unicodedata.normalize("NFKC", character)
    if normal in _SPECIAL:
        return _SPECIAL[normal]
    if is_invisible(character):
        return INVISIBLE
    if unicodedata.category(character)[0] not in "LMN":
        return OTHER
    category = unicodedata.category(normal[0])
    if category == "Nd":
        return DIGIT
    for kind, ranges in _NGRAM_SCRIPTS.items():
        if any(first <= normal[0] <= last for first, last in map(tuple, ranges)):
            return MARK if kind == IDEOGRAPH and category[0] == "M" else kind
    # A decomposed Korean syllable is one letter, like a composed one.
    if category[0] == "M" or "\u1160" <= character <= "\u11ff":
        return MARK
    return UPPER if category in ("Lu", "Lt") else LOWER


@cache
def _class_table(classify: Callable[[str], int]) -> np.ndarray:
    """Each code point's class, or 0 until a text has had it: classifying all would be slow."""
    return np.zeros(sys.maxunicode + 1, np.uint16)


@njit(cache=True, nogil=True)
def _first_missing(codes: np.ndarray, table: np.ndarray, start: int) -> int:
    for at in range(np.uint64(start), np.uint64(len(codes))):
        if not table[codes[at]]:
            return np.int64(at)
    return len(codes)


@njit(cache=True, nogil=True)
def _mixed(key: np.uint64, code: int) -> np.uint64:
    return (key ^ (key >> np.uint64(32)) ^ np.uint64(code)) * np.uint64(0x9E3779B97F4A7C15)


@njit(cache=True, nogil=True)
def _spans(codes: np.ndarray, classes: np.ndarray) -> Spans:
    keys = np.empty(2 * len(codes), np.uint64)
    starts = np.empty(len(keys), np.uint32)
    ends = np.empty(len(keys), np.uint32)
    size = 0
    at = 0
    while at < len(codes):
        kind = classes[codes[at]]
        start = at
        if kind <= MARK:
            key, at = _run(codes, classes, at, np.uint64(0))
            if classes[codes[at]] > LINE_FEED:
                key, at = _rest_of_word(codes, classes, start, at, key)
            keys[size], starts[size], ends[size] = key, start, at
            size += 1
            at += classes[codes[at]] == SPACE  # skips the space without a branch
        elif kind <= SOUTHEAST_ASIAN:
            # The n-grams that start here, in two lengths, so that the shortest words are found.
            longest = 2 if kind == IDEOGRAPH else 3
            key, end, at = _character(codes, classes, at, np.uint64(0))
            following = at
            for length in range(1, longest + 1):
                if length >= longest - 1:
                    keys[size], starts[size], ends[size] = key, start, end
                    size += 1
                if classes[codes[following]] != kind:
                    break
                key, end, following = _character(codes, classes, following, key)
        elif kind == HANGUL:
            # Particles and endings follow a Korean word without a space. So it gives its first
            # syllable and each pair of syllables, and a name matches the words that it begins.
            key, at, _ = _character(codes, classes, at, np.uint64(0))
            keys[size], starts[size], ends[size] = key, start, at
            size += 1
            following = _after(codes, classes, at, INVISIBLE)
            while classes[codes[following]] == HANGUL:
                pair_key, at, _ = _character(codes, classes, following, key)
                keys[size], starts[size], ends[size] = pair_key, start, at
                size += 1
                start = following
                key, _, _ = _character(codes, classes, start, np.uint64(0))
                following = _after(codes, classes, at, INVISIBLE)
        else:
            at += 1
    return keys[:size].copy(), starts[:size].copy(), ends[:size].copy()


@njit(cache=True, nogil=True)
def _run(codes: np.ndarray, classes: np.ndarray, at: int, key: np.uint64) -> tuple[np.uint64, int]:
    """The key with the letters, digits and marks that start here, and their end."""
    while classes[codes[np.uint64(at)]] <= MARK:
        code = codes[np.uint64(at)]
        # "The" and "the" share a key, which spares work. What I stands for depends on the language.
        lowered = (classes[code] == UPPER) & (code <= ord("Z")) & (code != ord("I"))
        key = _mixed(key, code + lowered * (ord("a") - ord("A")))
        at += 1
    return key, at


@njit(cache=True, nogil=True)
def _rest_of_word(
    codes: np.ndarray, classes: np.ndarray, start: int, end: int, key: np.uint64
) -> tuple[np.uint64, int]:
    """The key and the end of a word whose first run of letters is followed by punctuation."""
    signs = _signs(codes, classes, start, end)
    if signs:
        return _mixed(key, codes[end]), end + signs
    start = _resumed(codes, classes, start, end)
    while start > end:
        key, end = _run(codes, classes, start, key)
        start = _resumed(codes, classes, start, end)
    return key, end


@njit(cache=True, nogil=True)
def _character(
    codes: np.ndarray, classes: np.ndarray, at: int, key: np.uint64
) -> tuple[np.uint64, int, int]:
    """In a script of n-grams: the key with one character and its marks, their end, and the next."""
    end = _after(codes, classes, at + 1, MARK)
    for position in range(at, end):
        key = _mixed(key, codes[position])
    return key, end, _after_line_break(codes, classes, _after(codes, classes, end, INVISIBLE))


@njit(cache=True, nogil=True)
def _signs(codes: np.ndarray, classes: np.ndarray, start: int, end: int) -> int:
    """How many signs belong to a word of one letter, as in C# and C++."""
    if end - start > 1 or classes[codes[start]] > UPPER:
        return 0
    if classes[codes[end]] == PLUS and classes[codes[end + 1]] == PLUS:
        return 2
    return 1 if classes[codes[end]] == SHARP else 0


@njit(cache=True, nogil=True)
def _resumed(codes: np.ndarray, classes: np.ndarray, start: int, end: int) -> int:
    """Where a word goes on after the letters from `start` to `end`, or `end` if it does not."""
    joiner = classes[codes[end]]
    after = end + 1
    if joiner in (INVISIBLE, SOFT_HYPHEN):
        while classes[codes[after]] in (INVISIBLE, SOFT_HYPHEN):
            after += 1
        if joiner == SOFT_HYPHEN:
            after = _after(codes, classes, _after_line_break(codes, classes, after), SPACE)
        joins = classes[codes[after]] <= MARK
    elif joiner == HYPHEN:
        # A change of case, as in "EU-" and "Staaten", shows that the hyphen is no line break's.
        after = _after_line_break(codes, classes, after)
        case = _case_before(codes, classes, end)
        joins = after > end + 1 and case <= UPPER and classes[codes[after]] == case
        joins = joins and _case_before(codes, classes, after + 2) == case
    elif joiner == DOT:
        # Abbreviations, such as U.K. and Ph.D.
        left = _letters(codes, classes, start)
        right = _letters(codes, classes, after)
        joins = min(left, right) == 1 and max(left, right) <= 2
    elif joiner == APOSTROPHE:
        # In the Latin script it parts words, as in l'accord and Ankara'da.
        first, last = _CYRILLIC_TO_HEBREW
        joins = first <= codes[start] <= last and first <= codes[after] <= last
        joins = joins and classes[codes[after]] == _case_before(codes, classes, end)
    elif joiner == MIDDLE_DOT:
        # The Catalan l·l.
        joins = codes[end - 1] == codes[after] and codes[after] in (ord("l"), ord("L"))
    else:
        joins = False
    return after if joins else end


@njit(cache=True, nogil=True)
def _after(codes: np.ndarray, classes: np.ndarray, at: int, skipped: int) -> int:
    while classes[codes[at]] == skipped:
        at += 1
    return at


@njit(cache=True, nogil=True)
def _after_line_break(codes: np.ndarray, classes: np.ndarray, at: int) -> int:
    """The start of the next line if only spaces are left in this one, else `at`."""
    end = _after(codes, classes, at, SPACE)
    return _after(codes, classes, end + 1, SPACE) if classes[codes[end]] == LINE_FEED else at


@njit(cache=True, nogil=True)
def _case_before(codes: np.ndarray, classes: np.ndarray, end: int) -> int:
    while end > 1 and classes[codes[end - 1]] == MARK:
        end -= 1
    return classes[codes[end - 1]]


@njit(cache=True, nogil=True)
def _letters(codes: np.ndarray, classes: np.ndarray, at: int) -> int:
    """The number of letters in the run that starts here, or 0 if it has a digit."""
    count = 0
    while classes[codes[at]] <= MARK:
        if classes[codes[at]] == DIGIT:
            return 0
        count += classes[codes[at]] != MARK
        at += 1
    return count
