"""Tells apart the kinds of document in one corpus, such as catalogue titles and full texts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mltc_toolkit.core.algebra.groups import reduce_groups, sizes_of
from mltc_toolkit.core.component import State
from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.text.analysed import AnalysedDocuments
from mltc_toolkit.text.counts import TermCounts
from mltc_toolkit.text.passages import LONG_TEXT
from mltc_toolkit.text.tokenizer import Tokenizer
from mltc_toolkit.text.vocabulary import Vocabulary
from mltc_toolkit.training.set import TrainingSet
from mltc_toolkit.training.shards import lengths_of

#: It takes this many labelled documents to make a kind.
FEWEST_OF_A_KIND = 20
#: A text is of another kind than documents of which it has this many times the usual length.
_LONGER = 6
#: Documents of this usual length are running text. What they teach holds up to `LONG_TEXT`.
_RUNNING_TEXT = 300
#: A document lies in a block if most of the so many around it in the input are long.
_WINDOW = 21
#: Long texts that are scattered among titles and fewer than this share, such as some theses'
#: abstracts, are strays. A model of them would mislabel texts of any other genre.
_STRAY_SHARE = 0.05
#: This share of the strays count as atypical. With less, texts of other genres pass for strays.
_ATYPICAL = 0.4
#: A style is the shares of this many of the commonest terms, in a sample of so many documents.
_STYLE_TERMS = 200
_SAMPLE = 500
#: Each of those terms is in at least so many documents.
_FEWEST_WITH_TERM = 3
#: The share of any other term.
_FLOOR = 5e-4
#: Documents have a style of their own if this share of them is told apart from all the others.
_DISTINCT = 0.85
#: A corpus is one of long texts if more than this share of them are long.
_LONG_SHARE = 0.25


@dataclass(frozen=True)
class Lengths:
    """In characters."""

    usual: int
    #: A longer text is of another kind.
    limit: int

    @classmethod
    def of(cls, lengths: np.ndarray) -> Self:
        usual = int(np.median(lengths))
        limit = _limit(usual)
        longer = lengths[lengths > limit]
        if is_separate_peak(longer, limit) and len(longer) < _STRAY_SHARE * len(lengths):
            return cls(usual, limit)
        if usual >= _RUNNING_TEXT:
            return cls(usual, max(limit, int(lengths.max())))
        nearly_longest = int(np.quantile(lengths, 0.99))
        return cls(usual, max(limit, 3 * nearly_longest // 2))

    def below(self, others: np.ndarray) -> Self:
        """With a limit that the lengths of other kinds' texts exceed."""
        return replace(self, limit=int(others.min(initial=self.limit + 1)) - 1)


def _limit(usual: float) -> int:
    return int(max(_LONGER * usual, _RUNNING_TEXT if usual < _RUNNING_TEXT else LONG_TEXT))


@dataclass(frozen=True, eq=False)
class Style:
    """A unigram model of a kind's commonest terms. They tell a genre better than a topic."""

    vocabulary: Vocabulary
    shares: np.ndarray

    @classmethod
    def of(cls, documents: Corpus, tokenizer: Tokenizer) -> Self:
        counts = TermCounts.of(AnalysedDocuments(_sample(documents), tokenizer).tokens("opening"))
        totals = counts.counts.sum(axis=0)
        commonest = np.argsort(-counts.frequencies, kind="stable")[:_STYLE_TERMS]
        commonest = commonest[counts.frequencies[commonest] >= _FEWEST_WITH_TERM]
        shares = totals[commonest] / max(1, totals.sum())
        return cls(Vocabulary(counts.vocabulary.terms[commonest]), shares.astype(np.float32))

    def log_likelihoods(self, documents: AnalysedDocuments) -> np.ndarray:
        """The mean over each document's terms."""
        tokens = documents.tokens("opening")
        shares = np.append(self.shares, np.float32(0))[self.vocabulary.columns(tokens.terms)]
        gains = reduce_groups(np.add, np.log1p(shares / _FLOOR, dtype=float), tokens.offsets)
        return np.log(_FLOOR) + gains / sizes_of(tokens.offsets).clip(min=1)

    def save(self) -> State:
        return {"terms": self.vocabulary.terms, "shares": self.shares}

    @classmethod
    def load(cls, state: State) -> Self:
        return cls(Vocabulary(state["terms"]), state["shares"])


@dataclass(frozen=True, eq=False)
class Strays:
    """The long texts among the main kind. Its model labels their like best when read whole."""

    style: Style
    #: The mean log-likelihood of a term, in a text that is typical of them.
    typical: float
    #: A longer text is read in passages, however it opens.
    limit: int

    @classmethod
    def of(cls, documents: Corpus, tokenizer: Tokenizer) -> Self:
        style = Style.of(documents, tokenizer)
        found = style.log_likelihoods(AnalysedDocuments(_sample(documents), tokenizer))
        limit = 3 * int(np.quantile(lengths_of(documents), 0.95)) // 2
        return cls(style, float(np.quantile(found, _ATYPICAL)), limit)

    def resemble(self, documents: AnalysedDocuments, rivals: Sequence[Style]) -> np.ndarray:
        """Whether each is typical of them, and no other style suits it better."""
        own, *others = (style.log_likelihoods(documents) for style in (self.style, *rivals))
        is_likeliest = own >= np.max([np.full(len(own), self.typical), *others], axis=0)
        return is_likeliest & (lengths_of(documents.documents) <= self.limit)

    def include(self, documents: AnalysedDocuments) -> bool:
        """Whether these, taken together, are more of the same."""
        return bool(self.resemble(documents, ()).mean() >= (1 - _ATYPICAL) / 2)

    def save(self) -> State:
        return {"style": self.style.save(), "typical": self.typical, "limit": self.limit}

    @classmethod
    def load(cls, state: State) -> Self:
        return cls(Style.load(state["style"]), state["typical"], state["limit"])


def likeliest(styles: Sequence[Style], documents: AnalysedDocuments) -> np.ndarray:
    """For each document, the position of its style."""
    return np.argmax([style.log_likelihoods(documents) for style in styles], axis=0)


def is_new_style(documents: Corpus, known: Sequence[Style], tokenizer: Tokenizer) -> bool:
    """Whether half of the documents describe the other half better than any known style does."""
    sample = _sample(documents)
    styles = [*known, Style.of(sample[::2], tokenizer)]
    found = likeliest(styles, AnalysedDocuments(sample[1::2], tokenizer))
    return bool(np.mean(found == len(known)) >= _DISTINCT)


def longer_groups(lengths: np.ndarray) -> list[np.ndarray]:
    """The positions of the texts that are far longer than the shortest quarter or more.

    Those that come in blocks, as the files of the input do, are apart from the scattered ones.
    """
    shortest_quarter = np.quantile(lengths, 0.25)
    limit = _limit(np.median(lengths[lengths <= _limit(shortest_quarter)]))
    is_long = lengths > limit
    long_around = np.convolve(is_long, np.ones(_WINDOW))[_WINDOW // 2 :][: len(is_long)]
    in_block = long_around > _WINDOW / 2
    scattered = np.flatnonzero(is_long & ~in_block)
    blocks = np.flatnonzero(is_long & in_block)
    groups = [blocks] if len(scattered) < _STRAY_SHARE * len(lengths) else [scattered, blocks]
    return [group for group in groups if is_separate_peak(lengths[group], limit)]


def is_separate_peak(lengths: np.ndarray, limit: int) -> bool:
    """The mere tail of a distribution, once cut off at a limit, would lie close to that."""
    return len(lengths) >= FEWEST_OF_A_KIND and np.median(lengths) >= 2 * limit


def has_long_texts(training: TrainingSet) -> bool:
    def measure() -> bool:
        is_long = [len(document.text) > LONG_TEXT for document in _sample(training.texts.documents)]
        return sum(is_long) > _LONG_SHARE * len(is_long)

    return training.texts.shared(has_long_texts, measure)


def _sample(documents: Corpus) -> list[Document]:
    return [documents[row] for row in range(0, len(documents), 1 + len(documents) // _SAMPLE)]
