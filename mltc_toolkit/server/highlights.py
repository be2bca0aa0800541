"""Finds where an explanation's words stand in the text as it was sent."""

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from mltc_toolkit.text.analyzers import Analyzer

#: A start and an end, counted in Unicode code points.
Span = tuple[int, int]
#: How far ahead in a run its next word may start.
_REACH = 1000
#: A long text is split a piece at a time, to save memory. A piece ends with a word, if it can.
_PIECE = re.compile(r".{1,100000}(?:\w |\Z)|.{1,100000}", re.DOTALL)


class Highlighter:
    """Words are compared as the model compares them, so `tides` also marks `Tide`."""

    def __init__(self, text: str, analyzer: Analyzer) -> None:
        self._term = cache(analyzer.term)
        self._terms: list[str] = []
        # A long text has millions of words, and arrays take a tenth of the room of lists.
        self._starts = array("l")
        self._ends = array("l")
        self._positions: dict[str, array[int]] = defaultdict(lambda: array("l"))
        for word, (start, end) in _located_words(text, analyzer):
            if term := self._term(word):
                self._positions[term].append(len(self._terms))
                self._terms.append(term)
                self._starts.append(start)
                self._ends.append(end)

    def spans(self, phrases: Iterable[str]) -> list[Span]:
        """Every occurrence, in order. Those that overlap are joined."""
        joined: list[Span] = []
        for start, end in sorted(span for phrase in phrases for span in self._find(phrase)):
            if joined and start <= joined[-1][1]:
                joined[-1] = joined[-1][0], max(end, joined[-1][1])
            else:
                joined.append((start, end))
        return joined

    def _find(self, phrase: str) -> Iterator[Span]:
        terms = [term for term in map(self._term, phrase.split()) if term]
        for first in self._positions.get(terms[0], ()) if terms else ():
            if self._terms[first : first + len(terms)] == terms:
                yield self._starts[first], self._ends[first + len(terms) - 1]


def _located_words(text: str, analyzer: Analyzer) -> Iterator[tuple[str, Span]]:
    if not analyzer.splits_as_usual:
        yield from _located_run_by_run(text, analyzer)
        return
    for piece in _PIECE.finditer(text):
        for word, (start, end) in analyzer.rules.located(piece[0], analyzer.settings.language):
            yield word, (piece.start() + start, piece.start() + end)


def _located_run_by_run(text: str, analyzer: Analyzer) -> Iterator[tuple[str, Span]]:
    """An analyzer with its own rules gives no offsets, so it sees a run of letters at a time."""
    blanks = {ord(character): " " for character in set(text) if not _may_be_in_word(character)}
    words_in = cache(lambda run: _within_run(run, analyzer.words(run)))
    for run in re.finditer(r"\S+", text.translate(blanks)):
        for word, (start, end) in words_in(run[0]):
            yield word, (run.start() + start, run.start() + end)


def _may_be_in_word(character: str) -> bool:
    """Soft hyphens and joiners (Cf) do not part a word, and a sign such as ℃ hides a letter."""
    kinds = map(unicodedata.category, unicodedata.normalize("NFKC", character))
    return any(kind[0] in "LMN" or kind == "Cf" for kind in kinds)


def _within_run(run: str, words: list[str]) -> list[tuple[str, Span]]:
    """A run holds several words, which may overlap, in a script without spaces."""
    if len(words) == 1:
        return [(words[0], (0, len(run)))]
    # Normalising changes lengths, so each new character remembers the cluster that it came from.
    starts = [at for at, character in enumerate(run) if not at or not _combines(character)]
    parts = []
    origins = []
    for start, end in zip(starts, [*starts[1:], len(run)], strict=True):
        parts.append(_fold(run[start:end]))
        origins += [(start, end)] * len(parts[-1])
    folded = "".join(parts)
    located = []
    cursor = 0
    for word in words:
        sought = _fold(word)
        if sought and (at := folded.find(sought, cursor, cursor + len(sought) + _REACH)) >= 0:
            located.append((word, (origins[at][0], origins[at + len(sought) - 1][1])))
            cursor = at + (len(sought) if sought.isascii() else 1)
    return located


def _fold(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).replace("İ", "i").casefold()
    return "".join(character for character in text if unicodedata.category(character) != "Cf")


def _combines(character: str) -> bool:
    return unicodedata.combining(unicodedata.normalize("NFKC", character)[0]) > 0
