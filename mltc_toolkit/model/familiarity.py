"""Tells when a model knows nothing of a text, of its language or of texts of its kind."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Self

import numpy as np

from mltc_toolkit.core.algebra.groups import reduce_groups
from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.core.languages import language_code
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.model.doubts import UNFAMILIAR, UNKNOWN_LANGUAGE, UNKNOWN_WORDS, Doubts
from mltc_toolkit.model.methods.base import Prediction
from mltc_toolkit.model.phrasing import Phrasing
from mltc_toolkit.text.counts import TermCounts
from mltc_toolkit.text.detection import certain_language
from mltc_toolkit.text.ngrams import character_ngrams
from mltc_toolkit.text.tokenizer import Tokenizer
from mltc_toolkit.text.tokens import Tokens
from mltc_toolkit.text.vocabulary import Vocabulary

#: The characters of training text whose terms are kept, and the most from one document.
_SAMPLE = 8_000_000
_PER_DOCUMENT = 200_000
#: Nearly every text shows within this many characters that its words are known.
_START = 160
#: The characters of a text whose phrasing is compared with the training texts'.
_OPENING = 1000
#: A text with a smaller share of known terms may be in another language.
_USUAL_SHARE = 0.6
#: Fewer words say too little about their language.
_FEWEST_WORDS = 3
#: A probability this far above an empty document's rests on evidence other than whole words.
_OTHER_EVIDENCE = 0.2
#: A label with this probability stays decided, however unusual the text is.
_CONVINCING = 0.7
#: The names of this many of a text's best labels are looked for in it.
_BEST_LABELS = 10


@dataclass(frozen=True, eq=False)
class Familiarity:
    """What a sample of the training texts is like."""

    #: Their terms, and those of the labels' names.
    terms: np.ndarray
    #: None if they are too few, or share too few phrases, to tell an unusual text by them.
    phrasing: Phrasing | None
    settings: Settings

    @classmethod
    def of(cls, corpus: Corpus, thesaurus: Thesaurus, settings: Settings) -> Self:
        empty = cls(np.empty(0, np.uint64), None, settings)
        sample = list(_sample(corpus))
        phrasing = Phrasing.of(empty._openings(sample))
        return cls(empty._terms_with(sample, thesaurus), phrasing, settings)

    def extended(self, corpus: Corpus, thesaurus: Thesaurus | None) -> Self:
        sample = list(_sample(corpus))
        phrasing = self.phrasing and self.phrasing.extended(self._openings(sample))
        return type(self)(self._terms_with(sample, thesaurus), phrasing, self.settings)

    def for_sharing(self, corpus: Corpus, thesaurus: Thesaurus) -> Self:
        """Only the terms of names or of several texts, sorted so that they spell out no text."""
        sample = list(_sample(corpus))
        texts = [document.full_text[:_PER_DOCUMENT] for document in sample]
        counts = TermCounts.of(self._tokenizer(texts, self._tokenizer.languages(sample)))
        recurring = replace(self, terms=counts.vocabulary.terms[counts.frequencies > 1])
        return replace(self, terms=np.sort(recurring._terms_with([], thesaurus)))

    def doubts(
        self,
        documents: Corpus,
        prediction: Prediction,
        thesaurus: Thesaurus,
        blank_score: float,
        probabilities: bool,
    ) -> Doubts:
        """`blank_score` is the best score that the method gives an empty document."""
        doubts: Doubts = [()] * len(documents)
        for row, language in self._with_unknown_words(documents):
            scores = prediction.ranking.ranking(row)
            has_evidence = _stands_out(scores, blank_score, probabilities) or _has_part_of_name(
                documents[row], scores, thesaurus
            )
            if not has_evidence:
                doubts[row] += (UNKNOWN_WORDS,)
            if language:
                doubts[row] += (f"{UNKNOWN_LANGUAGE}:{language}",)
        if probabilities:
            for row in self._unfamiliar(documents, prediction, thesaurus):
                doubts[row] = doubts[row] or (UNFAMILIAR,)
        return doubts

    def _with_unknown_words(self, documents: Corpus) -> Iterator[tuple[int, str]]:
        """The rows that have no known word or are in a foreign language, with its code or ""."""
        starts = [_start(document, _START) for document in documents]
        shares, _ = self._known(starts, [document.language for document in documents])
        rows = np.flatnonzero(shares < _USUAL_SHARE).tolist()
        if not rows:
            return
        suspects = [documents[row] for row in rows]
        texts = [document.full_text for document in suspects]
        shares, sizes = self._known(texts, self._tokenizer.languages(suspects))
        for row, share, size in zip(rows, shares, sizes, strict=True):
            may_be_foreign = share < _USUAL_SHARE and size >= _FEWEST_WORDS
            language = self._foreign_language(documents[row]) if may_be_foreign else ""
            # What a foreign text shares with the training texts may be numbers and chance words.
            if share == 0 or language:
                yield row, language

    def _unfamiliar(
        self, documents: Corpus, prediction: Prediction, thesaurus: Thesaurus
    ) -> Iterator[int]:
        """The rows whose decided labels rest on neither a usual text, a name nor a high score."""
        best = prediction.decided.top(1)
        rows = best.rows[best.scores < _CONVINCING]
        if self.phrasing is None or not len(rows):
            return
        openings = self._openings([documents[row] for row in rows.tolist()])
        for row in rows[self.phrasing.is_unusual(openings)].tolist():
            labels = [thesaurus.index[label] for label in prediction.decided.ranking(row)]
            names = [name for label in labels for name in thesaurus.all_names(label)]
            if not self._has_name(documents[row], names):
                yield row

    def _has_name(self, document: Document, names: Sequence[str]) -> bool:
        """Whether the text has all the terms of one of the names, apart from its qualifier."""
        [language] = self._tokenizer.languages([document])
        text = self._tokenizer([document.full_text], [language])
        bare = [name.partition(" (")[0] for name in names]
        tokens = self._tokenizer(bare, [language] * len(bare))
        is_in_text = np.isin(tokens.terms, text.terms)
        return bool(reduce_groups(np.logical_and, is_in_text, tokens.offsets).any())

    def _terms_with(self, sample: Corpus, thesaurus: Thesaurus | None) -> np.ndarray:
        tokenizer = self._tokenizer
        texts = [document.full_text[:_PER_DOCUMENT] for document in sample]
        known = self._vocabulary.extended(tokenizer(texts, tokenizer.languages(sample)).terms)
        if thesaurus is not None:
            names = [*thesaurus.names, *filter(None, thesaurus.synonym_lines)]
            known = known.extended(tokenizer(names).terms)
            for tag, lines in thesaurus.name_lines.items():
                if language_code(tag) in tokenizer.codes[1:]:
                    known = known.extended(tokenizer(lines, [tag] * len(lines)).terms)
        return known.terms

    def _openings(self, documents: Corpus) -> Tokens:
        texts = [_start(document, _OPENING) for document in documents]
        return self._tokenizer(texts, self._tokenizer.languages(documents))

    def _foreign_language(self, document: Document) -> str:
        code = language_code(document.language) or certain_language(document)
        return "" if code in self._tokenizer.codes else code

    def _known(self, texts: list[str], languages: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """The share of each text's terms that are known, and their number."""
        tokens = self._tokenizer(texts, languages)
        is_known = self._vocabulary.columns(tokens.terms) >= 0
        sizes = np.diff(tokens.offsets)
        return reduce_groups(np.add, is_known.astype(int), tokens.offsets) / sizes.clip(1), sizes

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return Tokenizer.shared(self.settings)

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary().extended(np.array(self.terms))


def _sample(corpus: Corpus) -> Iterator[Document]:
    left = _SAMPLE
    for row in np.random.default_rng(0).permutation(len(corpus)):
        if left <= 0:
            return
        document = corpus[int(row)]
        left -= 1 + min(len(document.title) + len(document.text), _PER_DOCUMENT)
        yield document


def _start(document: Document, characters: int) -> str:
    return f"{document.title[:characters]}\n{document.text[:characters]}"[:characters]


def _stands_out(scores: dict[str, float], blank_score: float, probabilities: bool) -> bool:
    """Whether the method found something all the same, such as in metadata."""
    best = max(scores.values(), default=blank_score)
    if probabilities:
        return best > blank_score + _OTHER_EVIDENCE
    return not np.isclose(best, blank_score)


def _has_part_of_name(document: Document, scores: dict[str, float], thesaurus: Thesaurus) -> bool:
    """Whether one of the best labels is named in the text, if only inside a compound.

    Two character 4-grams in a row make five letters, which are seldom shared by chance.
    """
    best = (thesaurus.index[label] for label in islice(scores, _BEST_LABELS))
    names = character_ngrams([name for label in best for name in thesaurus.all_names(label)])
    is_shared = np.isin(character_ngrams([document.full_text]).terms, names.terms)
    return bool((is_shared[:-1] & is_shared[1:]).any())
