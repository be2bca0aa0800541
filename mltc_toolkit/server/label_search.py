"""Finds concepts by what a person types."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

import numpy as np

from mltc_toolkit.core.languages import same_language
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Thesaurus, fold_name, last_segment
from mltc_toolkit.text.analyzers import Snowball

_ACCENTS = re.compile("[\u0300-\u036f]")


def names_in(thesaurus: Thesaurus, label: int, language: str) -> list[str]:
    """A concept's preferred name and synonyms in a language or, failing that, the usual ones."""
    names = [
        name
        for tag, lines in thesaurus.name_lines.items()
        if same_language(tag, language)
        for name in lines[label].split("\n")
        if name
    ]
    return list(
        dict.fromkeys([thesaurus.name_in(label, language), *(names or thesaurus.synonyms(label))])
    )


class LabelSearch:
    """Searches the names in one language, the usual names and the codes.

    They lie in one string, preferred and short ones first, so a search can stop at its limit.
    """

    def __init__(self, thesaurus: Thesaurus, language: str, allowed: np.ndarray | None) -> None:
        self._thesaurus = thesaurus
        self._stem = Snowball.create(Settings(language=language)).term
        self._offered = ~thesaurus.deprecated & (True if allowed is None else allowed)
        forms = sorted(
            (place > 0, len(form), label, form)
            for label in np.flatnonzero(self._offered).tolist()
            for place, form in enumerate(_forms(thesaurus, label, language))
        )
        self._forms = [(label, form) for *_, label, form in forms]
        lines = [_fold(form) for _, form in self._forms]
        self._text = "\n".join(["", *lines, ""])
        #: Where the line break before each form is.
        self._breaks = list(accumulate((len(line) + 1 for line in lines), initial=0))

    def find(self, query: str, limit: int) -> list[tuple[int, str]]:
        """Concepts that may be assigned, best first, each with the name or code that matched."""
        found: dict[int, str] = {}
        if not _fold(query).strip():
            return []
        for label, form in self._matches(query):
            if len(found) == limit:
                break
            found.setdefault(label, form)
        return list(found.items())

    def _matches(self, query: str) -> Iterator[tuple[int, str]]:
        whole = _fold(query)
        yield from self._containing(f"\n{whole}\n")
        if (named := self._thesaurus.find(query.strip())) is not None and self._offered[named]:
            yield named, self._thesaurus.names[named]  # such as by a pasted URI
        for part in (f"\n{whole}", f" {whole}", whole):
            yield from self._containing(part)
        yield from self._with_all_words(fold_name(query).split())

    def _with_all_words(self, words: list[str]) -> Iterator[tuple[int, str]]:
        """In any order, each as typed or in another inflection."""
        stems = {_fold(word): _fold(self._stem(word)) for word in words}
        # A stem's last letter may be the stemmer's own: `ferries` and `ferry` give `ferri`.
        roots = [_shared_start(word, stem[:-1] or stem) for word, stem in stems.items()]
        for label, form in self._containing(max(roots, key=len) or max(stems, key=len)):
            folded = _fold(form)
            if all(root in folded for root in roots):
                form_words = re.findall(r"\w+", fold_name(form))
                form_stems = {_fold(self._stem(word)) for word in form_words}
                if all(word in folded or stem in form_stems for word, stem in stems.items()):
                    yield label, form

    def _containing(self, part: str) -> Iterator[tuple[int, str]]:
        start = 0
        while (at := self._text.find(part, start)) >= 0:
            line = bisect_right(self._breaks, at) - 1
            yield self._forms[line]
            start = self._breaks[line + 1]


def _forms(thesaurus: Thesaurus, label: int, language: str) -> list[str]:
    usual = thesaurus.names[label], *thesaurus.synonyms(label)
    codes = thesaurus.notations[label], last_segment(thesaurus.uris[label])
    return list(
        filter(None, dict.fromkeys([*names_in(thesaurus, label, language), *usual, *codes]))
    )


def _shared_start(word: str, stem: str) -> str:
    while not word.startswith(stem):
        stem = stem[:-1]
    return stem


def _fold(text: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFD", fold_name(text)))
