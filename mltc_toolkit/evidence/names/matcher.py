"""Finds the labels' names in documents, and learns how far each can be trusted."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import group_of, reduce_groups
from mltc_toolkit.core.algebra.matrices import column_sizes, csr, masked, stacked, with_values
from mltc_toolkit.core.algebra.products import (
    joint_dots,
    largest_in_rows,
    largest_products,
    pick,
    span,
)
from mltc_toolkit.core.compiling import njit
from mltc_toolkit.core.component import State
from mltc_toolkit.evidence.names.index import AnalysedNames, Mentions
from mltc_toolkit.evidence.names.unlabelled import UnlabelledCounts
from mltc_toolkit.evidence.resource import Resource
from mltc_toolkit.text.analysed import Memo
from mltc_toolkit.text.counts import TermCounts, inverse_frequency, tf_idf
from mltc_toolkit.text.phrases import Occurrences, PhraseFinder
from mltc_toolkit.text.vocabulary import Vocabulary
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.highlights import words_by_term
from mltc_toolkit.training.set import TrainingSet
from mltc_toolkit.training.texts import TEXT, Annotator, Field

#: The representations in which mentions are counted.
SIDES = "heading", "text"
#: A term leads to this many forms: those of which it is the largest part.
_POSTINGS = 200
#: Taken off the IDF, whose least value is 1, so that a term of every document counts for little.
_IDF_OFFSET = 0.9
#: A name's precision starts from the average one's, with the weight of this many mentions.
_PRIOR_MENTIONS = 2
#: A term's IDF starts from its IDF among the names, with the weight of this many documents.
_PRIOR_DOCUMENTS = 50
#: In a search for partial matches, a document's heaviest terms lead to a few forms.
_TERMS = 30
_PARTIAL_FORMS = 20


@dataclass(frozen=True, eq=False)
class FormPairs(Memo):
    """Pairs of a document and a label. Pair i has the forms `offsets[i]:offsets[i + 1]`.

    The first is the label's preferred name in the document's language.
    """

    labels: np.ndarray
    offsets: np.ndarray
    #: For each form of each pair: the form, and the document's row in its batch.
    forms: np.ndarray
    rows: np.ndarray

    def best(self, values: np.ndarray) -> np.ndarray:
        """Each pair's highest value, from one for each of its forms."""
        return _maxima(values.astype(np.float32, copy=False), self.offsets)


class Coverage(NamedTuple):
    """For each form of each pair, the share of its terms that each side of the text has."""

    heading: np.ndarray
    opening: np.ndarray
    text: np.ndarray
    #: The mean weight of its terms in the text.
    prominence: np.ndarray


class NameMatcher(Resource):
    """Finds the labels' names and synonyms, as phrases and term by term.

    Label i has the forms `offsets[i]:offsets[i + 1]` of `NameForms`.
    """

    name = "names"

    def fields(self, training: TrainingSet) -> list[Field]:
        return [TEXT]

    def annotators(self, training: TrainingSet) -> list[Annotator]:
        return [Mentions(AnalysedNames.of(training).phrases, side) for side in SIDES]

    def fit(self, training: TrainingSet) -> None:
        self._index_names(training)
        #: For each side, training rows by labels: whether the row has one of the label's forms.
        self.mentions = {side: training.annotation(Mentions(self.phrases, side)) for side in SIDES}
        self._unlabelled = UnlabelledCounts().extended(training.unlabelled, self.phrases, SIDES)
        self._learn(training)

    def update(self, training: TrainingSet) -> None:
        if training.has_new_thesaurus:
            self._index_names(training)
        width = len(training.thesaurus)
        is_renewed = np.isin(np.arange(width), training.renewed)
        mentions = {}
        for side in SIDES:
            kept = self.mentions[side][training.kept]
            blocks = [masked(kept, ~is_renewed[kept.indices])]
            if len(training) > len(training.kept):
                blocks.append(training.annotation(Mentions(self.phrases, side)))
            mentions[side] = stacked(blocks, width)
        self.mentions = mentions
        self._unlabelled = self._unlabelled.extended(training.unlabelled, self.phrases, SIDES)
        self._learn(training)

    def summarise(self, training: TrainingSet, summary: TrainingSet) -> None:
        self.mentions = dict.fromkeys(SIDES, summary.assigned)
        self._unlabelled = UnlabelledCounts()

    def save(self) -> State:
        return {
            "offsets": self.offsets,
            "form_languages": self.form_languages,
            "phrases": self.phrases.save(),
            "terms": self.vocabulary.terms,
            "idf": self.idf,
            "specificity": self.specificity,
            "shares": self.shares,
            "postings": self.postings,
            "mentions": self.mentions,
            "precision": self.precision,
            "recall": self.recall,
            "unlabelled": self._unlabelled.save(),
        }

    def load(self, state: State, training: TrainingSet) -> None:
        self.offsets = state["offsets"]
        self._labels = group_of(self.offsets)
        self.form_languages = state["form_languages"]
        self.phrases = PhraseFinder.load(state["phrases"])
        self.vocabulary = Vocabulary(state["terms"])
        self.idf = state["idf"]
        self.specificity = state["specificity"]
        self.shares = state["shares"]
        self.postings = state["postings"]
        self.mentions = state["mentions"]
        self.precision = state["precision"]
        self.recall = state["recall"]
        self._unlabelled = UnlabelledCounts.load(state["unlabelled"])

    def pairs(self, batch: Batch) -> FormPairs:
        """The batch's candidates, with their forms."""
        return batch.shared_by_pairs(FormPairs, lambda: self.pair(batch, batch.rows, batch.labels))

    def pair(self, batch: Batch, rows: np.ndarray, labels: np.ndarray) -> FormPairs:
        """Some of the batch's documents, each with a label and its forms for that language."""
        languages = np.array(list(map(batch.tokenizer.codes.index, batch.languages)), np.uint8)
        labels = labels.astype(np.int64, copy=False)
        found = _forms(rows, labels, languages, self.offsets, self.form_languages)
        return FormPairs(labels, *found)

    def vectors(self, batch: Batch, side: str) -> sparse.csr_array:
        """The documents' TF-IDF vectors over the terms of the forms."""
        tokens = batch.tokens(side)
        return batch.shared(
            (NameMatcher, tokens), lambda: tf_idf(self.vocabulary.count(tokens), self.idf)
        )

    def coverage(self, batch: Batch, pairs: FormPairs) -> Coverage:
        def measure() -> Coverage:
            vectors = [self.vectors(batch, side) for side in ("heading", "opening", "text")]
            present = [with_values(each, np.sign(each.data)) for each in vectors]
            sides = *present, vectors[-1]
            return Coverage(*joint_dots(sides, self.shares, pairs.rows, pairs.forms))

        return pairs.shared(Coverage, measure)

    def partial_matches(
        self, batch: Batch, side: str, postings: sparse.csr_array
    ) -> sparse.csr_array:
        """Documents by labels: a few whose forms share heavy terms. A label may be there twice."""
        terms = batch.shared(
            (NameMatcher, "heaviest", side),
            lambda: largest_in_rows(self.vectors(batch, side), _TERMS),
        )
        forms = largest_products(terms, postings, _PARTIAL_FORMS)
        labels = self._labels[forms.indices]
        return csr(forms.indptr, labels, forms.data, len(self.offsets) - 1)

    def words_behind(self, batch: Batch, label: int) -> list[str]:
        """In a batch of one document: the words of the name that it has most fully, if half."""
        forms = np.arange(self.offsets[label], self.offsets[label + 1])
        vector = self.vectors(batch, "text")
        cells = np.repeat(forms, vector.nnz), np.tile(vector.indices, len(forms))
        present = pick(self.shares, *cells).reshape(len(forms), vector.nnz)
        best = present[present.sum(axis=1).argmax()]
        if best.sum() < 0.5:
            return []
        words = words_by_term(batch, "text")
        terms = self.vocabulary.terms[vector.indices[best >= best.max() / 5]]
        return [words[term] for term in terms.tolist()]

    def postings_of(self, is_wanted: np.ndarray) -> sparse.csr_array:
        """Terms by forms, for `partial_matches` with the labels that a mask keeps."""
        labels = self._labels[group_of(self.shares.indptr)]
        shares = masked(self.shares, is_wanted[labels])
        return largest_in_rows(sparse.csr_array(shares.T), _POSTINGS)

    def occurrences(self, batch: Batch, side: str) -> Occurrences:
        return batch.shared(
            (NameMatcher, "occurrences", side), lambda: self.phrases.occurrences(batch.tokens(side))
        )

    def matches(self, batch: Batch, side: str) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Documents by labels, twice: the number of phrases, and 1 / (1 + the first's position)."""
        return batch.shared(
            (NameMatcher, "matches", side),
            lambda: self.phrases.by_owner(self.occurrences(batch, side)),
        )

    def phrase_counts(self, batch: Batch, side: str) -> np.ndarray:
        """For each pair, how often a form stands there as a phrase."""
        return batch.shared_by_pairs(
            (NameMatcher, side), lambda: batch.pick(self.matches(batch, side)[0])
        )

    def trust(self, batch: Batch, side: str) -> np.ndarray:
        """For each pair with a mention, how often such a mention was right; else 0."""
        return (self.phrase_counts(batch, side) > 0) * self.precision[side][batch.labels]

    def mention_counts(self, training: TrainingSet) -> tuple[dict[str, np.ndarray], int]:
        """How many documents mention each label on each side, of how many, labelled or not."""
        width = len(training.thesaurus)
        counts = {
            side: column_sizes(found) + self._unlabelled.mentions_on(side, width)
            for side, found in self.mentions.items()
        }
        return counts, len(training) + self._unlabelled.documents

    def _index_names(self, training: TrainingSet) -> None:
        names = AnalysedNames.of(training)
        codes = training.tokenizer.codes
        self.offsets = names.forms.offsets
        #: Each form's label.
        self._labels = group_of(self.offsets)
        self.form_languages = np.array(list(map(codes.index, names.forms.languages)), np.uint8)
        self.phrases = names.phrases
        self.vocabulary = names.terms.vocabulary
        self.shares = names.terms.counts

    def _learn(self, training: TrainingSet) -> None:
        self.idf = self._idf(training.field(TEXT))
        weights = self.idf[self.shares.indices] - _IDF_OFFSET
        starts = self.shares.indptr
        self.specificity = reduce_groups(np.add, weights, starts)
        #: Forms by terms: each term's share of its form.
        self.shares = with_values(self.shares, weights / self.specificity[group_of(starts)])
        self.postings = self.postings_of(np.ones(len(training.thesaurus), bool))
        self.precision = {}
        self.recall = {}
        for side in self.mentions:
            mentions = training.of_finished(self.mentions[side])
            right = mentions.multiply(training.assigned).sum(axis=0)
            mentioned = column_sizes(mentions)
            average = (right / mentioned.clip(min=1)).sum() / max(1, np.count_nonzero(mentioned))
            smoothed = (right + _PRIOR_MENTIONS * average) / (mentioned + _PRIOR_MENTIONS)
            self.precision[side] = smoothed
            self.recall[side] = (right + 0.5) / (training.popularity + 1)

    def _idf(self, text: TermCounts) -> np.ndarray:
        """The IDF in the documents, shrunk towards that in the names where those are few."""
        terms = self.vocabulary.terms
        documents = text.texts + self._unlabelled.documents
        in_texts = np.append(text.frequencies, 0)[text.vocabulary.columns(terms)]
        seen = inverse_frequency(in_texts + self._unlabelled.frequencies_of(terms), documents)
        in_names = np.bincount(self.shares.indices, minlength=len(terms))
        guessed = inverse_frequency(in_names, self.shares.shape[0])
        return seen + (guessed - seen) * (_PRIOR_DOCUMENTS / (documents + _PRIOR_DOCUMENTS))


@njit(cache=True, nogil=True)
def _forms(
    rows: np.ndarray,
    labels: np.ndarray,
    languages: np.ndarray,
    form_offsets: np.ndarray,
    form_languages: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The `offsets`, `forms` and `rows` of `FormPairs`."""
    room = 0
    for label in labels:
        room += form_offsets[label + 1] - form_offsets[label]
    offsets = np.zeros(len(labels) + 1, np.int64)
    forms = np.empty(room, np.int64)
    form_rows = np.empty(room, np.int64)
    size = 0
    for pair in range(len(labels)):
        for form in span(form_offsets, labels[pair]):
            forms[size], form_rows[size] = form, rows[pair]
            size += form_languages[form] == languages[rows[pair]]
        offsets[pair + 1] = size
    return offsets, forms[:size], form_rows[:size]


@njit(cache=True, nogil=True)
def _maxima(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """NumPy's `reduceat` takes three times as long for such small groups."""
    maxima = np.zeros(len(offsets) - 1, np.float32)
    for group in range(len(maxima)):
        for entry in span(offsets, group):
            is_first = entry == offsets[group]
            maxima[group] = values[entry] if is_first else max(maxima[group], values[entry])
    return maxima
