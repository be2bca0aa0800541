"""Matches of a label's name and synonyms in the document."""

import numpy as np

from mltc_toolkit.algebra.groups import group_of, members_of, reduce_groups
from mltc_toolkit.algebra.matrices import with_values
from mltc_toolkit.algebra.products import pair_dots, pick
from mltc_toolkit.core.explanation import Explanation
from mltc_toolkit.features.base import Feature
from mltc_toolkit.resources.base import Uses
from mltc_toolkit.resources.names import NameMatcher
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.highlights import words_by_term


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
        forms, starts = members_of(matcher.offsets, batch.labels)
        rows, preferred = batch.rows[group_of(starts)], starts[:-1]

        def covered(side: str) -> np.ndarray:
            vectors = matcher.vectors(batch, side)
            present = with_values(vectors, np.ones_like(vectors.data))
            return pair_dots(present, matcher.shares, rows, forms)

        def best(values: np.ndarray) -> np.ndarray:
            return reduce_groups(np.maximum, values, starts)

        title, text = covered("heading"), covered("text")
        in_title, in_text = (matcher.phrase_counts(batch, side) for side in ("heading", "text"))
        prominence = pair_dots(matcher.vectors(batch, "text"), matcher.shares, rows, forms)
        return self.by_column(
            {
                "title-name": title[preferred],
                "title-any": best(title),
                "opening-any": best(covered("opening")),
                "text-name": text[preferred],
                "text-any": best(text),
                "prominence": best(prominence),
                "title-phrase": in_title,
                "phrases": in_text,
                "first": batch.pick(matcher.matches(batch, "text")[1]),
                "specificity": best((text > 0.999) * matcher.specificity[forms]),
                "title-precision": matcher.trust(batch, "heading"),
                "text-precision": matcher.trust(batch, "text"),
                "title-recall": (in_title == 0) * matcher.recall["heading"][batch.labels],
                "text-recall": (in_text == 0) * matcher.recall["text"][batch.labels],
            }
        )

    def explain(self, batch: Batch, label: int) -> Explanation:
        """The words of the name that the document has most fully, if it has half of one."""
        matcher = self.matcher
        forms = np.arange(matcher.offsets[label], matcher.offsets[label + 1])
        vector = matcher.vectors(batch, "text")
        cells = np.repeat(forms, vector.nnz), np.tile(vector.indices, len(forms))
        present = pick(matcher.shares, *cells).reshape(len(forms), vector.nnz)
        best = present[present.sum(axis=1).argmax()]
        if best.sum() < 0.5:
            return Explanation()
        words = words_by_term(batch, "text")
        terms = matcher.vocabulary.terms[vector.indices[best >= best.max() / 5]]
        return Explanation(words=[words[term] for term in terms.tolist()])
