"""Runs an analyzer over many texts, calling it only once for each distinct word."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import Any

import numpy as np
from numba import njit

from mltc_toolkit.algebra.groups import members_of, offsets_of
from mltc_toolkit.core.component import Component
from mltc_toolkit.core.corpus import Corpus
from mltc_toolkit.core.languages import language_code
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.registry import registry
from mltc_toolkit.text.analyzers import Analyzer
from mltc_toolkit.text.tokens import NO_TERM, Tokens
from mltc_toolkit.text.vocabulary import Vocabulary
from mltc_toolkit.text.words import packed_words

#: Words to remember. Starting again beyond it keeps memory flat on an endless stream.
_REMEMBERED = 300_000


@dataclass
class Analysis(Component):
    """Which analyzer is used."""

    name = "analysis"
    analyzer: str = "snowball"


def hashes(texts: Iterable[str]) -> np.ndarray:
    """A 64-bit hash of each text, the same in every process; NO_TERM for an empty one."""
    digests = (blake2b(t.encode(), digest_size=8).digest() if t else bytes(8) for t in texts)
    return np.frombuffer(bytearray().join(digests), "<u8")


class Tokenizer:
    """Turns texts into terms, each text in its own language."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._lexicons = {
            language_code(tag): _Lexicon(replace(settings, language=tag))
            for tag in settings.languages or ("en",)
        }
        self._main = next(iter(self._lexicons))
        self.analyzer = self._lexicons[self._main].analyzer

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.settings,)

    def __call__(self, texts: Iterable[str], languages: Sequence[str] | None = None) -> Tokens:
        if languages is None or len(self._lexicons) == 1 or not len(languages):
            return self._lexicons[self._main](texts)
        texts, codes = list(texts), np.array([self._known(tag) for tag in languages])
        groups = {code: np.flatnonzero(codes == code) for code in self._lexicons}
        parts = [self._lexicons[code](texts[at] for at in rows) for code, rows in groups.items()]
        offsets = offsets_of(np.concatenate([np.diff(part.offsets) for part in parts]))
        entries, offsets = members_of(offsets, np.argsort(np.concatenate(list(groups.values()))))
        return Tokens(np.concatenate([part.terms for part in parts])[entries], offsets)

    def words(self, text: str, language: str = "") -> list[str]:
        """The word behind each of the text's tokens."""
        return self._lexicons[self._known(language)].words(text)

    def languages(self, documents: Corpus) -> list[str]:
        """The code of the language in which each document is analysed."""
        return [self._known(document.language) for document in documents]

    def _known(self, tag: str) -> str:
        return code if (code := language_code(tag)) in self._lexicons else self._main


class _Lexicon:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        name = Analysis.create(settings).analyzer
        self.analyzer: Analyzer = registry.create("analyzer", name, settings)
        #: The words seen so far and their terms. Threads replace the pair as a whole.
        self._known = Vocabulary(), hashes([])

    def __call__(self, texts: Iterable[str]) -> Tokens:
        tokens = self._terms(list(map(self._pack, texts)))
        dropped = np.flatnonzero(tokens.terms == NO_TERM)
        if not len(dropped):
            return tokens
        offsets = tokens.offsets - np.searchsorted(dropped, tokens.offsets)
        return Tokens(np.delete(tokens.terms, dropped), offsets)

    def words(self, text: str) -> list[str]:
        """The word behind each of the text's tokens."""
        packed = self._pack(text)
        words = list(filter(None, packed.decode().split("\0")))
        terms = self._terms([packed]).terms.tolist()
        return [word for word, term in zip(words, terms, strict=True) if term != NO_TERM]

    def _pack(self, text: str) -> bytes:
        if type(self.analyzer).words is Analyzer.words:
            return packed_words(text)
        return "\0".join(self.analyzer.words(text)).encode()

    def _terms(self, texts: list[bytes]) -> Tokens:
        """Each word's term, with NO_TERM for the words that the analyzer drops."""
        packed = b"\0".join([*texts, b""])
        keys, starts = _word_keys(np.frombuffer(packed, np.uint8))
        words, terms = self._known
        if len(words) > _REMEMBERED:
            words, terms = Vocabulary(), hashes([])
        columns = words.columns(keys)
        if len(new := np.flatnonzero(columns < 0)):
            words = words.extended(keys[new])
            columns[new] = words.columns(keys[new])
            places = np.empty(len(words) - len(terms), np.int64)
            places[columns[new] - len(terms)] = starts[new]
            spelled = (packed[at : packed.index(0, at)].decode() for at in places.tolist())
            terms = np.concatenate((terms, hashes(map(self.analyzer.term, spelled))))
            self._known = words, terms
        ends = offsets_of([len(text) + 1 for text in texts])
        return Tokens(terms.take(columns), np.searchsorted(starts, ends))


@njit(cache=True, nogil=True)
def _word_keys(packed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A hash and the start of each word. No step branches on a word's end, which is random."""
    keys = np.empty(len(packed) // 2 + 1, np.uint64)
    starts = np.zeros(len(keys), np.int64)
    size, key, start = np.uint64(0), np.uint64(0), 0
    for at in range(len(packed)):
        byte = np.uint64(packed[at])
        keys[size], starts[size] = key, start
        size += np.uint64((byte == 0) & (key != 0))
        key = (key ^ (key >> np.uint64(32)) ^ byte) * np.uint64(0x9E3779B97F4A7C15)
        key, start = (key, start) if byte else (np.uint64(0), at + 1)
    return keys[:size], starts[:size]
