"""Tells a text of another kind by its bigrams.

An advertisement has few words that medical abstracts lack, but most of its pairs of words are new
to them. How many are new in a usual text is measured on the training texts, each left out in turn.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from mltc_toolkit.core.algebra.groups import reduce_groups
from mltc_toolkit.core.component import State
from mltc_toolkit.text.counts import TermCounts
from mltc_toolkit.text.tokens import NO_TERM, Tokens
from mltc_toolkit.text.vocabulary import Vocabulary
from mltc_toolkit.training.splitting import Splitter

#: A bigram is known if this many texts have it, so none is kept that only one text has.
_RECURRING = 2
#: With fewer texts, what is usual cannot be measured.
_FEWEST_TEXTS = 100
#: The share of the training texts that would themselves count as unusual.
_FALSE_ALARMS = 0.005
#: Formulaic texts know nearly all their bigrams. No more than this is expected of a new one.
_HIGHEST_USUAL = 0.7
_HIGHEST_LOWEST = 0.5
#: The level of the binomial test that keeps a very short text from being unusual by chance.
_SIGNIFICANCE = 0.05


@dataclass(frozen=True, eq=False)
class Phrasing:
    """The bigrams that recur in the training texts, and what share of a text's are among them."""

    bigrams: np.ndarray
    #: The median of that share, and the value that hardly any training text falls below.
    usual_share: float
    lowest_share: float

    @classmethod
    def of(cls, texts: Tokens) -> Self | None:
        """None where usual texts may have no known bigram either, as titles may."""
        if len(texts) < _FEWEST_TEXTS or not len(texts.terms):
            return None
        # A copy would make a text's bigrams look known.
        distinct = Splitter.of_counts(TermCounts.of(texts)).distinct
        if len(distinct) < _FEWEST_TEXTS:
            return None
        bigrams = _bigrams(texts.take(distinct))
        counts = TermCounts.of(bigrams)
        in_other_texts = counts.frequencies - 1
        known_to_others = Vocabulary(counts.vocabulary.terms[in_other_texts >= _RECURRING])
        known, total = _count_known(bigrams, known_to_others)
        shares = known / total.clip(min=1)
        usual, lowest = np.quantile(shares, [0.5, _FALSE_ALARMS]).tolist()
        if lowest == 0:
            return None
        return cls(_recurring(counts), min(usual, _HIGHEST_USUAL), min(lowest, _HIGHEST_LOWEST))

    def extended(self, texts: Tokens) -> Self:
        added = _recurring(TermCounts.of(_bigrams(texts)))
        return replace(self, bigrams=np.union1d(self.bigrams, added))

    def is_unusual(self, texts: Tokens) -> np.ndarray:
        known, total = _count_known(_bigrams(texts), self._vocabulary)
        is_unusual = known < self.lowest_share * total
        for row in np.flatnonzero(is_unusual).tolist():
            p_value = _binomial_cdf(int(known[row]), int(total[row]), self.usual_share)
            is_unusual[row] = p_value < _SIGNIFICANCE
        return is_unusual

    def save(self) -> State:
        return {
            "bigrams": self.bigrams,
            "usual_share": self.usual_share,
            "lowest_share": self.lowest_share,
        }

    @classmethod
    def load(cls, state: State) -> Self:
        return cls(state["bigrams"], state["usual_share"], state["lowest_share"])

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary().extended(np.array(self.bigrams))


def _binomial_cdf(successes: int, trials: int, chance: float) -> float:
    """For an opening's few hundred trials. Importing SciPy's would take far longer."""
    counts = range(successes + 1)
    return sum(math.comb(trials, k) * chance**k * (1 - chance) ** (trials - k) for k in counts)


def _bigrams(texts: Tokens) -> Tokens:
    """The bigram that starts at each token, or NO_TERM at a text's last one."""
    return Tokens(texts.with_bigrams().terms[1::2].copy(), texts.offsets)


def _recurring(counts: TermCounts) -> np.ndarray:
    """Sorted, since the order in which they were met would spell out passages."""
    return np.sort(counts.vocabulary.terms[counts.frequencies >= _RECURRING])


def _count_known(bigrams: Tokens, known: Vocabulary) -> tuple[np.ndarray, np.ndarray]:
    """Each text's number of known bigrams, and of all its bigrams."""

    def count(mask: np.ndarray) -> np.ndarray:
        return reduce_groups(np.add, mask.astype(np.int64), bigrams.offsets)

    return count(known.columns(bigrams.terms) >= 0), count(bigrams.terms != NO_TERM)
