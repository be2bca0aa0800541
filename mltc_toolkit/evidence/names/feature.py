"""Matches of a label's name and synonyms in the document."""

import numpy as np

from mltc_toolkit.core.explanation import Explanation
from mltc_toolkit.evidence.feature import Feature
from mltc_toolkit.evidence.names.matcher import SIDES, NameMatcher
from mltc_toolkit.evidence.names.ngrams import NameNgrams
from mltc_toolkit.evidence.resource import Uses
from mltc_toolkit.training.batch import Batch

#: A name still has this share of its n-grams inside a compound, or with another ending.
_NEARLY_WHOLE = 0.7


class Names(Feature):
    """How fully, how often and how early the label's names occur, and how far that is trusted."""

    name = "names"
    columns = (
        *("title-name", "title-any", "opening-any", "text-name", "text-any", "prominence"),
        *("title-phrase", "phrases", "first", "specificity"),
        *("title-precision", "text-precision", "title-recall", "text-recall"),
    )
    matcher = Uses(NameMatcher)

    def score(self, batch: Batch) -> np.ndarray:
        matcher = self.matcher
        pairs = matcher.pairs(batch)
        best = pairs.best
        preferred = pairs.offsets[:-1]
        title, opening, text, prominence = matcher.coverage(batch, pairs)
        in_title, in_text = (matcher.phrase_counts(batch, side) for side in SIDES)
        return self.by_column(
            {
                "title-name": title[preferred],
                "title-any": best(title),
                "opening-any": best(opening),
                "text-name": text[preferred],
                "text-any": best(text),
                "prominence": best(prominence),
                "title-phrase": in_title,
                "phrases": in_text,
                "first": batch.pick(matcher.matches(batch, "text")[1]),
                "specificity": best((text > 0.999) * matcher.specificity[pairs.forms]),
                "title-precision": matcher.trust(batch, "heading"),
                "text-precision": matcher.trust(batch, "text"),
                "title-recall": (in_title == 0) * matcher.recall["heading"][batch.labels],
                "text-recall": (in_text == 0) * matcher.recall["text"][batch.labels],
            }
        )

    def explain(self, batch: Batch, label: int) -> Explanation:
        return Explanation(words=self.matcher.words_behind(batch, label))


class NgramCoverage(Feature):
    """How many character n-grams of the label's names occur, as in compounds and inflections."""

    name = "name-ngrams"
    columns = ("title-name", "title-any", "opening-any", "title-length", "opening-length")
    ngrams = Uses(NameNgrams)
    matcher = Uses(NameMatcher)

    def score(self, batch: Batch) -> np.ndarray:
        pairs = self.matcher.pairs(batch)
        title, opening = self.ngrams.coverage(batch, pairs)
        lengths = self.ngrams.lengths(pairs.forms)
        return self.by_column(
            {
                "title-name": title[pairs.offsets[:-1]],
                "title-any": pairs.best(title),
                "opening-any": pairs.best(opening),
                "title-length": pairs.best(lengths * (title >= _NEARLY_WHOLE)),
                "opening-length": pairs.best(lengths * (opening >= _NEARLY_WHOLE)),
            }
        )

    def explain(self, batch: Batch, label: int) -> Explanation:
        return Explanation(words=self.ngrams.words_behind(batch, label))
