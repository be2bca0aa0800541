"""Runs an analyzer over many texts, calling it only once for each distinct word."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from hashlib import blake2b
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.core.languages import language_code
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.text.analyzers import Analysis, Analyzer
from mltc_toolkit.text.detection import likeliest_language
from mltc_toolkit.text.tokens import NO_TERM, Tokens
from mltc_toolkit.text.vocabulary import GrowingVocabulary, Vocabulary
from mltc_toolkit.text.words import Words

#: Words to remember. Starting again beyond it keeps memory flat on an endless stream.
_REMEMBERED = 1_000_000
#: Tokenizers by the identity of their settings, which they keep alive.
_in_use: "WeakValueDictionary[int, Tokenizer]" = WeakValueDictionary()


def hashes(texts: Iterable[str]) -> np.ndarray:
    """A 64-bit hash of each text, the same in every process; NO_TERM for an empty one."""
    digests = [blake2b(t.encode(), digest_size=8).digest() if t else bytes(8) for t in texts]
    return np.frombuffer(bytearray().join(digests), "<u8")


class Tokenizer:
    """Turns texts into terms, each text with the analyzer of its own language.

    A language that the model lacks, or none, stands for the model's main language.

    Examples:
        >>> tokenizer = Tokenizer(Settings(language="de,en"))
        >>> tokens = tokenizer(["Häuser", "Haus", "houses"], ["de", "de", "en"])
        >>> bool(tokens.terms[0] == tokens.terms[1])
        True
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._lexicons: dict[str, _Lexicon] = {}
        for tag in settings.languages or ("en",):
            self._lexicons.setdefault(language_code(tag), _Lexicon(replace(settings, language=tag)))
        #: The codes of the model's languages, the main one first.
        self.codes = tuple(self._lexicons)
        self.analyzer = self.analyzer_for("")
        self.representation = cache(lambda name: registry.create("representation", name, settings))

    @classmethod
    def shared(cls, settings: Settings) -> "Tokenizer":
        """The one that all the parts of a model use, so that they stem a word only once."""
        return _in_use.get(id(settings)) or _in_use.setdefault(id(settings), cls(settings))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.settings,)

    def __call__(self, texts: Iterable[str], languages: Sequence[str] | None = None) -> Tokens:
        """The terms of the texts, given a language for each."""
        texts = list(texts)
        if languages is None or len(self.codes) == 1:
            return self._lexicon(self.codes[0]).tokens(texts)
        if len(tags := set(languages)) == 1:
            return self._lexicon(*tags).tokens(texts)
        codes = np.array(list(map({tag: self._code(tag) for tag in tags}.get, languages)), str)
        groups = [np.flatnonzero(codes == code) for code in self.codes]
        parts = [
            lexicon.tokens([texts[row] for row in rows.tolist()])
            for lexicon, rows in zip(self._lexicons.values(), groups, strict=True)
        ]
        return Tokens.concatenate(parts).take(np.argsort(np.concatenate(groups)))

    def words(self, text: str, language: str = "") -> list[str]:
        """The word behind each of the text's tokens."""
        return self._lexicon(language).words(text)

    def languages(self, documents: Corpus) -> list[str]:
        """Each document's own language if the model has it, else the likeliest that it has."""
        if len(self.codes) == 1:
            return [self.codes[0]] * len(documents)
        return list(map(self._language_of, documents))

    def analyzer_for(self, language: str) -> Analyzer:
        return self._lexicon(language).analyzer

    def _language_of(self, document: Document) -> str:
        code = language_code(document.language)
        return code if code in self._lexicons else likeliest_language(document, self.codes)

    def _code(self, tag: str) -> str:
        return code if (code := language_code(tag)) in self._lexicons else self.codes[0]

    def _lexicon(self, tag: str) -> "_Lexicon":
        return self._lexicons.get(tag) or self._lexicons[self._code(tag)]


class _Lexicon:
    """One language's analyzer, and the terms of the words that it has been asked about."""

    def __init__(self, settings: Settings) -> None:
        name = Analysis.create(settings).analyzer
        self.analyzer: Analyzer = registry.create("analyzer", name, settings)
        #: The keys of the words seen so far, and their terms. Threads replace the pair as a whole.
        self._known = Vocabulary(), hashes([])
        self._learning = threading.Lock()

    def tokens(self, texts: list[str]) -> Tokens:
        words = self._split(texts)
        terms = self._terms(words)
        dropped = (terms == NO_TERM).nonzero()[0]
        if not len(dropped):
            return Tokens(terms, words.offsets)
        offsets = words.offsets - np.searchsorted(dropped, words.offsets)
        return Tokens(np.delete(terms, dropped), offsets)

    def words(self, text: str) -> list[str]:
        words = self._split([text])
        return self._spelled(words, np.flatnonzero(self._terms(words) != NO_TERM))

    def _split(self, texts: list[str]) -> Words:
        if self.analyzer.splits_as_usual:
            return Words.find(texts, self.analyzer.rules.spans)
        return Words.unpack(list(map(self.analyzer.packed_words, texts)))

    def _spelled(self, words: Words, positions: np.ndarray) -> list[str]:
        written = words.written(positions)
        if self.analyzer.splits_as_usual:
            return self.analyzer.rules.normalized(written, self.analyzer.settings.language)
        return written

    def _terms(self, words: Words) -> np.ndarray:
        """Each word's term, with NO_TERM for the words that the analyzer drops."""
        keys, terms = self._known
        columns = keys.columns(words.keys)
        new = (columns < 0).nonzero()[0]
        if not len(new):
            return terms.take(columns)
        found = terms.take(columns) if len(terms) else np.empty(len(columns), np.uint64)
        with self._learning:
            found[new] = self._learn(words, new)
        return found

    def _learn(self, words: Words, positions: np.ndarray) -> np.ndarray:
        """The terms of the words at these positions. Another thread may just have learned some."""
        keys, terms = self._known
        if len(keys) > _REMEMBERED:
            keys, terms = Vocabulary(), hashes([])
        growing = GrowingVocabulary(keys)
        columns = growing.add(words.keys[positions])
        keys = growing.finish()
        examples = np.empty(len(keys) - len(terms), np.int64)
        is_new = columns >= len(terms)
        examples[columns[is_new] - len(terms)] = positions[is_new]
        terms = np.concatenate((terms, hashes(self.analyzer.terms(self._spelled(words, examples)))))
        self._known = keys, terms
        return terms.take(columns)
