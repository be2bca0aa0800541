"""Tells when a model knows nothing of a text, or has not seen its language."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice
from typing import Self

import numpy as np

from mltc_toolkit.core.algebra.groups import reduce_groups
from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.core.languages import language_code
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.model.methods.base import Method
from mltc_toolkit.text.detection import certain_language
from mltc_toolkit.text.ngrams import character_ngrams
from mltc_toolkit.text.tokenizer import Tokenizer
from mltc_toolkit.text.vocabulary import Vocabulary

#: The characters of training text whose terms are kept, and the most from one document.
_SAMPLE, _PER_DOCUMENT = 8_000_000, 200_000
#: The characters that are looked at first, which is enough for nearly every text.
_START = 160
#: A text with a smaller share of known terms may be in another language.
_USUAL_SHARE = 0.6
#: Fewer words say too little about their language.
_FEWEST_WORDS = 3
#: A probability this far above an empty document's rests on evidence other than whole words.
_OTHER_EVIDENCE = 0.2
#: So many n-grams in a row, or five letters, of a name of so many best labels are hardly chance.
_NGRAMS_IN_A_ROW, _BEST_LABELS = 2, 10

UNKNOWN_WORDS = "unknown-words"
UNKNOWN_LANGUAGE = "unknown-language"


@dataclass(frozen=True, eq=False)
class Familiarity:
    """The terms of a sample of the training texts, and of the names."""

    terms: np.ndarray
    settings: Settings

    @classmethod
    def of(cls, corpus: Corpus, thesaurus: Thesaurus, settings: Settings) -> Self:
        return cls(np.empty(0, np.uint64), settings).extended(corpus, thesaurus)

    def extended(self, corpus: Corpus, thesaurus: Thesaurus | None) -> Self:
        tokenizer, sample = Tokenizer(self.settings), list(_sample(corpus))
        texts = [document.full_text[:_PER_DOCUMENT] for document in sample]
        known = self._vocabulary.extended(tokenizer(texts, tokenizer.languages(sample)).terms)
        if thesaurus is not None:
            names = [*thesaurus.names, *filter(None, thesaurus.synonym_lines)]
            known = known.extended(tokenizer(names).terms)
            for tag, lines in thesaurus.name_lines.items():
                if language_code(tag) in tokenizer.codes[1:]:
                    known = known.extended(tokenizer(lines, [tag] * len(lines)).terms)
        return type(self)(known.terms, self.settings)

    def doubts(
        self, documents: Corpus, ranking: Run, method: Method, thesaurus: Thesaurus
    ) -> list[tuple[str, ...]]:
        """For each document: `UNKNOWN_WORDS`, `UNKNOWN_LANGUAGE:CODE`, both or neither."""
        doubts: list[tuple[str, ...]] = [()] * len(documents)
        starts = [f"{d.title[:_START]}\n{d.text[:_START]}"[:_START] for d in documents]
        shares, _ = self._known(starts, [document.language for document in documents])
        unusual = np.flatnonzero(shares < _USUAL_SHARE).tolist()
        rows = [row for row in unusual if documents[row].features is None]
        if not rows:
            return doubts
        suspects = [documents[row] for row in rows]
        texts = [document.full_text for document in suspects]
        shares, sizes = self._known(texts, self._tokenizer.languages(suspects))
        for_nothing = cache(lambda: _best_for_nothing(method))
        for row, document, share, size in zip(rows, suspects, shares, sizes, strict=True):
            may_be_foreign = share < _USUAL_SHARE and size >= _FEWEST_WORDS
            foreign = self._foreign_language(document) if may_be_foreign else ""
            # What a foreign text shares with the training texts may be numbers and chance words.
            if share == 0 or foreign:
                scores = ranking.ranking(row)
                if not (
                    _has_part_of_name(document, scores, thesaurus)
                    or _stands_out(scores, for_nothing(), method)
                ):
                    doubts[row] += (UNKNOWN_WORDS,)
            if foreign:
                doubts[row] += (f"{UNKNOWN_LANGUAGE}:{foreign}",)
        return doubts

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
        return Tokenizer(self.settings)

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary().extended(np.array(self.terms))


class DoubtReport:
    """Counts the doubts of a stream of suggestions, to report each kind once."""

    def __init__(self, settings: Settings) -> None:
        self._language = settings.language
        self._counts: Counter[str] = Counter()
        self._first: dict[str, str] = {}
        self._languages: Counter[str] = Counter()

    def add(self, document_id: str, doubts: Sequence[str]) -> None:
        for doubt in doubts:
            kind, _, code = doubt.partition(":")
            self._counts[kind] += 1
            self._first.setdefault(kind, document_id)
            self._languages.update([code] if code else [])

    def log(self) -> None:
        if count := self._counts[UNKNOWN_WORDS]:
            log.info(
                "Documents that get no labels, as the model knows too few of their words: %d, "
                "such as document %s.",
                *(count, self._first[UNKNOWN_WORDS]),
            )
        if count := self._counts[UNKNOWN_LANGUAGE]:
            codes = ", ".join(code for code, _ in self._languages.most_common(3))
            log.info(
                "Documents in a language that the model has not seen (%s; it was fitted for %s): "
                "%d, such as document %s. Do not rely on their labels.",
                *(codes, self._language, count, self._first[UNKNOWN_LANGUAGE]),
            )


def _sample(corpus: Corpus) -> Iterator[Document]:
    left = _SAMPLE
    for row in np.random.default_rng(0).permutation(len(corpus)):
        if left <= 0:
            return
        document = corpus[int(row)]
        left -= 1 + min(len(document.title) + len(document.text), _PER_DOCUMENT)
        yield document


def _best_for_nothing(method: Method) -> float:
    return max(method.predict([Document(id="")], 1).ranking.scores, default=0.0)


def _stands_out(scores: dict[str, float], for_nothing: float, method: Method) -> bool:
    """Whether the method found something all the same, such as in metadata."""
    best = max(scores.values(), default=for_nothing)
    if method.probabilities:
        return best > for_nothing + _OTHER_EVIDENCE
    return not np.isclose(best, for_nothing)


def _has_part_of_name(document: Document, scores: dict[str, float], thesaurus: Thesaurus) -> bool:
    """Whether one of the best labels is named in the text, if only inside a compound."""
    best = (thesaurus.index[label] for label in islice(scores, _BEST_LABELS))
    names = character_ngrams([name for label in best for name in thesaurus.all_names(label)])
    is_shared = np.isin(character_ngrams([document.full_text]).terms, names.terms)
    return b"\1" * _NGRAMS_IN_A_ROW in is_shared.tobytes()
