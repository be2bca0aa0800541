"""Finds the labels' names inside compounds and inflected words, by their character n-grams."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import group_of, reduce_groups
from mltc_toolkit.core.algebra.matrices import csr, with_values
from mltc_toolkit.core.algebra.products import largest_in_rows, largest_products, pair_dots
from mltc_toolkit.core.component import State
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
_FOUND, _LEAST_SHARE = 20, 0.15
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

    @classmethod
    def of(cls, forms: NameForms) -> Self:
        rows: dict[tuple[int, str], int] = {}
        keys = zip(group_of(forms.offsets).tolist(), forms.texts, strict=True)
        name_of_form = np.array([rows.setdefault(key, len(rows)) for key in keys], np.int32)
        field = TermCounts.of(character_ngrams([text for _, text in rows]))
        return cls(field.vocabulary, field.counts.indptr, field.counts.indices, name_of_form)

    @cached_property
    def shares(self) -> sparse.csr_array:
        """Names by n-grams: each one's share of its name, by its IDF among the names."""
        frequencies = np.bincount(self.columns, minlength=len(self.vocabulary))
        weights = inverse_frequency(frequencies, len(self.offsets) - 1)[self.columns]
        totals = np.repeat(reduce_groups(np.add, weights, self.offsets), np.diff(self.offsets))
        return csr(self.offsets, self.columns, weights / totals, len(self.vocabulary))


class NameNgrams(Resource):
    """Measures how much of a name's character 4-grams a document has."""

    name = "name-ngrams"
    matcher = Uses(NameMatcher)
    _thesaurus: object = None

    def fit(self, training: TrainingSet) -> None:
        """It depends on the thesaurus alone."""
        if training.thesaurus is not self._thesaurus:
            self._thesaurus, self._index = training.thesaurus, _Index.of(self.matcher.forms)
            self._postings = largest_in_rows(sparse.csr_array(self._index.shares.T), _POSTINGS)
            self._labels = np.zeros(len(self._index.offsets) - 1, np.int32)
            self._labels[self._index.name_of_form] = group_of(self.matcher.offsets)

    def save(self) -> State:
        return {
            "terms": self._index.vocabulary.terms,
            "offsets": self._index.offsets,
            "columns": self._index.columns,
            "name_of_form": self._index.name_of_form,
            "postings": self._postings,
            "labels": self._labels,
        }

    def load(self, state: State, training: TrainingSet) -> None:
        arrays = state["offsets"], state["columns"], state["name_of_form"]
        self._thesaurus, self._index = (
            training.thesaurus,
            _Index(Vocabulary(state["terms"]), *arrays),
        )
        self._postings, self._labels = state["postings"], state["labels"]

    def coverage(self, batch: Batch, side: str, pairs: FormPairs) -> np.ndarray:
        """For each form of each pair, the share of its n-grams that this side of the text has."""
        names = self._index.name_of_form[pairs.forms]
        return pairs.shared(
            (NameNgrams, side),
            lambda: pair_dots(self._present(batch, side), self._index.shares, pairs.rows, names),
        )

    def lengths(self, forms: np.ndarray) -> np.ndarray:
        """The number of different n-grams in each of these forms."""
        names = self._index.name_of_form[forms]
        return self._index.offsets[names + 1] - self._index.offsets[names]

    def search(self, batch: Batch) -> sparse.csr_array:
        """Documents by labels: about the `coverage` of the names that the heading has best."""

        def find() -> sparse.csr_array:
            names = largest_products(self._present(batch, "heading"), self._postings, _FOUND)
            kept = names.data >= _LEAST_SHARE
            cells = group_of(names.indptr)[kept], self._labels[names.indices[kept]]
            shape = len(batch.documents), len(batch.training.thesaurus)
            # The sum over a label's names is led by its best one.
            return sparse.csr_array((names.data[kept] ** 4, cells), shape)

        return batch.shared(NameNgrams, find)

    def words_behind(self, batch: Batch, label: int) -> list[str]:
        """In a batch of one document: the words that hold most of one of the label's names."""
        pairs = self.matcher.pair(batch, np.zeros(1, np.int64), np.array([label]))
        coverage = self.coverage(batch, "opening", pairs)
        if coverage.max() < _TELLING_SHARE:
            return []
        words = sorted(set(batch.tokenizer.words(batch.texts("opening")[0], batch.languages[0])))
        name = self._index.name_of_form[pairs.forms[coverage.argmax()]]
        ngrams = self._index.vocabulary.count(character_ngrams(words)).sign()
        shares = ngrams @ self._index.shares[[name]].toarray()[0]
        best = np.argsort(-shares, kind="stable")[:_TELLING_WORDS]
        return [words[at] for at in best if shares[at] >= shares.max() / 2]

    def _present(self, batch: Batch, side: str) -> sparse.csr_array:
        def find() -> sparse.csr_array:
            counts = self._index.vocabulary.count(character_ngrams(batch.texts(side)))
            return with_values(counts, np.ones_like(counts.data))

        return batch.shared((NameNgrams, side), find)
