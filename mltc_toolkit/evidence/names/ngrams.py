"""Finds the labels' names inside compounds and inflected words, by their character n-grams."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import group_of, reduce_groups
from mltc_toolkit.core.algebra.matrices import csr, masked, with_values
from mltc_toolkit.core.algebra.products import joint_dots, largest_in_rows, largest_products, summed
from mltc_toolkit.core.component import State
from mltc_toolkit.evidence.names.index import name_forms
from mltc_toolkit.evidence.names.matcher import FormPairs, NameMatcher
from mltc_toolkit.evidence.resource import Resource, Uses
from mltc_toolkit.text.counts import TermCounts, inverse_frequency
from mltc_toolkit.text.name_forms import NameForms
from mltc_toolkit.text.ngrams import character_ngrams
from mltc_toolkit.text.vocabulary import Vocabulary
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.set import TrainingSet

#: An n-gram leads to this many names: those of which it is the largest part.
_POSTINGS = 30
#: A search keeps this many names, of which it needs to have found this share.
_FOUND = 20
_LEAST_SHARE = 0.15
#: A text with a smaller share of a name explains nothing.
_TELLING_SHARE = 0.5
_TELLING_WORDS = 3


@dataclass(frozen=True, eq=False)
class _Index:
    """A name that is sought in several languages is several forms, but one row here."""

    vocabulary: Vocabulary
    #: Name i has the n-grams `columns[offsets[i]:offsets[i + 1]]`.
    offsets: np.ndarray
    columns: np.ndarray
    name_of_form: np.ndarray
    #: Each name's label.
    labels: np.ndarray
    #: N-grams by names: the largest of `shares`.
    postings: sparse.csr_array

    @classmethod
    def of(cls, forms: NameForms) -> Self:
        rows: dict[tuple[int, str], int] = {}
        keys = zip(group_of(forms.offsets).tolist(), forms.texts, strict=True)
        name_of_form = np.array([rows.setdefault(key, len(rows)) for key in keys], np.int32)
        labels = np.array([label for label, _ in rows], np.int32)
        ngrams = TermCounts.of(character_ngrams([text for _, text in rows]))
        offsets, columns = ngrams.counts.indptr, ngrams.counts.indices
        shares = _shares(offsets, columns, len(ngrams.vocabulary))
        postings = largest_in_rows(sparse.csr_array(shares.T), _POSTINGS)
        return cls(ngrams.vocabulary, offsets, columns, name_of_form, labels, postings)

    @cached_property
    def shares(self) -> sparse.csr_array:
        return _shares(self.offsets, self.columns, len(self.vocabulary))


def _shares(offsets: np.ndarray, columns: np.ndarray, width: int) -> sparse.csr_array:
    """Names by n-grams: each one's share of its name, by its IDF among the names."""
    frequencies = np.bincount(columns, minlength=width)
    weights = inverse_frequency(frequencies, len(offsets) - 1)[columns]
    totals = np.repeat(reduce_groups(np.add, weights, offsets), np.diff(offsets))
    return csr(offsets, columns, weights / totals, width)


class NameNgrams(Resource):
    """Measures how much of a name's character 4-grams a document has."""

    name = "name-ngrams"
    matcher = Uses(NameMatcher)

    def fit(self, training: TrainingSet) -> None:
        """It depends on the thesaurus alone, so all the folds share one."""
        self._index = training.texts.shared(_Index, lambda: _Index.of(name_forms(training)))

    def update(self, training: TrainingSet) -> None:
        if training.has_new_thesaurus:
            self.fit(training)

    def summarise(self, training: TrainingSet, summary: TrainingSet) -> None:
        """It holds only the names."""

    def save(self) -> State:
        return {
            "terms": self._index.vocabulary.terms,
            "offsets": self._index.offsets,
            "columns": self._index.columns,
            "name_of_form": self._index.name_of_form,
            "postings": self._index.postings,
            "labels": self._index.labels,
        }

    def load(self, state: State, training: TrainingSet) -> None:
        self._index = _Index(
            vocabulary=Vocabulary(state["terms"]),
            offsets=state["offsets"],
            columns=state["columns"],
            name_of_form=state["name_of_form"],
            labels=state["labels"],
            postings=state["postings"],
        )

    def coverage(self, batch: Batch, pairs: FormPairs) -> np.ndarray:
        """For each form of each pair, the share of its n-grams in the heading and the opening."""

        def measure() -> np.ndarray:
            sides = self._present(batch, "heading"), self._present(batch, "opening")
            names = self._index.name_of_form[pairs.forms]
            return joint_dots(sides, self._index.shares, pairs.rows, names)

        return pairs.shared(NameNgrams, measure)

    def lengths(self, forms: np.ndarray) -> np.ndarray:
        """The number of different n-grams in each of these forms."""
        names = self._index.name_of_form[forms]
        return self._index.offsets[names + 1] - self._index.offsets[names]

    def search(self, batch: Batch) -> sparse.csr_array:
        """Documents by labels: about the `coverage` of the names that the heading has best."""

        def find() -> sparse.csr_array:
            names = largest_products(self._present(batch, "heading"), self._index.postings, _FOUND)
            # The sum over a label's names is led by its best one.
            scores = (names.data >= _LEAST_SHARE) * np.square(np.square(names.data))
            labels = self._index.labels[names.indices]
            found = summed([csr(names.indptr, labels, scores, len(batch.training.thesaurus))])
            return masked(found, found.data > 0)

        return batch.shared(NameNgrams, find)

    def words_behind(self, batch: Batch, label: int) -> list[str]:
        """In a batch of one document: the words that hold most of one of the label's names."""
        pairs = self.matcher.pair(batch, np.zeros(1, np.int64), np.array([label]))
        _, coverage = self.coverage(batch, pairs)
        if coverage.max() < _TELLING_SHARE:
            return []
        words = sorted(set(batch.tokenizer.words(batch.texts("opening")[0], batch.languages[0])))
        name = self._index.name_of_form[pairs.forms[coverage.argmax()]]
        ngrams = self._index.vocabulary.count(character_ngrams(words)).sign()
        shares = ngrams @ self._index.shares[[name]].toarray()[0]
        best = np.argsort(-shares, kind="stable")[:_TELLING_WORDS]
        return [words[at] for at in best if shares[at] >= shares.max() / 2]

    def _present(self, batch: Batch, side: str) -> sparse.csr_array:
        ngrams = batch.ngrams(side)

        def find() -> sparse.csr_array:
            counts = self._index.vocabulary.count(ngrams)
            return with_values(counts, np.sign(counts.data))

        return batch.shared((NameNgrams, ngrams), find)
