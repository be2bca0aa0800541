"""Finds the labels' names in documents, and learns how far each can be trusted."""

import re
from collections.abc import Hashable, Mapping
from functools import partial

import numpy as np
from scipy import sparse

from mltc_toolkit.algebra.groups import group_of, offsets_of, reduce_groups
from mltc_toolkit.algebra.matrices import masked, stacked, with_values
from mltc_toolkit.algebra.products import largest_in_rows
from mltc_toolkit.core.component import State
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.resources.base import Resource
from mltc_toolkit.text.analysed import AnalysedDocuments
from mltc_toolkit.text.counts import TermCounts, inverse_frequency, tf_idf
from mltc_toolkit.text.phrases import PhraseFinder
from mltc_toolkit.text.vocabulary import Vocabulary
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.index import TEXT, Annotator, Field
from mltc_toolkit.training.set import Change, TrainingSet

#: The representations in which mentions are counted.
SIDES = "heading", "text"
_QUALIFIER = re.compile(r"\s+\([^()]*\)$")
#: A term leads to this many forms: those of which it is the largest part.
_POSTINGS = 200
#: Taken off the IDF, whose least value is 1, so that a term of every document counts for little.
_IDF_OFFSET = 0.9
#: A name's precision starts from the average one's, with the weight of this many mentions.
_PRIOR_MENTIONS = 2


class NameMatcher(Resource):
    """Finds the labels' names and synonyms, as phrases and term by term.

    Each name of a label is a *form*. Label i has the forms `offsets[i]:offsets[i + 1]`, the
    preferred one first.
    """

    name = "names"
    _thesaurus: Thesaurus | None = None

    def fields(self) -> list[Field]:
        return [TEXT]

    def annotators(self, training: TrainingSet) -> Mapping[Hashable, Annotator]:
        self._read_names(training)
        return {(NameMatcher, side): partial(_mentions, self.phrases, side) for side in SIDES}

    def fit(self, training: TrainingSet) -> None:
        #: For each side, training rows by labels: whether the row has one of the label's forms.
        self.mentions = {
            side: training.visible_rows(found) for side, found in self._find(training).items()
        }
        self._learn(training)

    def update(self, training: TrainingSet, change: Change) -> None:
        added, width = self._find(training) if change.added else {}, len(training.thesaurus)
        self._read_names(training)
        mentions = {}
        for side in SIDES:
            kept = self.mentions[side][change.kept]
            kept = masked(kept, ~np.isin(kept.indices, change.renewed))
            mentions[side] = stacked([kept, added[side]] if added else [kept], width)
        self.mentions = mentions
        self._learn(training)

    def save(self) -> State:
        return {
            "offsets": self.offsets,
            "phrases": self.phrases.save(),
            "terms": self.vocabulary.terms,
            "idf": self.idf,
            "specificity": self.specificity,
            "shares": self.shares,
            "postings": self.postings,
            "mentions": self.mentions,
            "precision": self.precision,
            "recall": self.recall,
        }

    def load(self, state: State, training: TrainingSet) -> None:
        self._thesaurus, self.offsets = training.thesaurus, state["offsets"]
        self.phrases = PhraseFinder.load(state["phrases"])
        self.vocabulary, self.idf = Vocabulary(state["terms"]), state["idf"]
        self.specificity, self.shares = state["specificity"], state["shares"]
        self.postings, self.mentions = state["postings"], state["mentions"]
        self.precision, self.recall = state["precision"], state["recall"]

    def vectors(self, batch: Batch, side: str) -> sparse.csr_array:
        """The documents' TF-IDF vectors over the terms of the forms."""
        return batch.shared(
            (NameMatcher, "vectors", side),
            lambda: tf_idf(self.vocabulary.count(batch.tokens(side)), self.idf),
        )

    def matches(self, batch: Batch, side: str) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Documents by labels, twice: the number of phrases, and 1 / (1 + the first's position)."""
        return batch.shared(
            (NameMatcher, "matches", side), lambda: self.phrases.find(batch.tokens(side))
        )

    def phrase_counts(self, batch: Batch, side: str) -> np.ndarray:
        """For each pair, how often a form stands there as a phrase."""
        return batch.shared_by_pairs(
            (NameMatcher, side), lambda: batch.pick(self.matches(batch, side)[0])
        )

    def trust(self, batch: Batch, side: str) -> np.ndarray:
        """For each pair with a mention, how often such a mention was right; else 0."""
        return (self.phrase_counts(batch, side) > 0) * self.precision[side][batch.labels]

    def _read_names(self, training: TrainingSet) -> None:
        if training.thesaurus is not self._thesaurus:
            self._thesaurus = training.thesaurus
            forms, self.offsets = _forms(training.thesaurus)
            tokens = training.tokenizer(forms)
            self.phrases = PhraseFinder.build(tokens, group_of(self.offsets), len(self._thesaurus))
            field = TermCounts.of(tokens)
            self.vocabulary, self.shares = field.vocabulary, field.counts

    def _find(self, training: TrainingSet) -> dict[str, sparse.csr_array]:
        annotators = self.annotators(training)
        training.index.scan([], annotators)
        found = (training.index.annotation(key, own) for key, own in annotators.items())
        return dict(zip(SIDES, found, strict=True))

    def _learn(self, training: TrainingSet) -> None:
        text = training.field(TEXT)
        columns = text.vocabulary.columns(self.vocabulary.terms)
        self.idf = inverse_frequency(np.append(text.frequencies, 0)[columns], text.texts)
        weights, starts = self.idf[self.shares.indices] - _IDF_OFFSET, self.shares.indptr
        self.specificity = reduce_groups(np.add, weights, starts)
        #: Forms by terms: each term's share of its form.
        self.shares = with_values(self.shares, weights / self.specificity[group_of(starts)])
        self.postings = largest_in_rows(sparse.csr_array(self.shares.T), _POSTINGS)
        self.precision: dict[str, np.ndarray] = {}
        self.recall: dict[str, np.ndarray] = {}
        for side, mentions in self.mentions.items():
            right = mentions.multiply(training.assigned).sum(axis=0)
            mentioned = np.bincount(mentions.indices, minlength=len(right))
            average = (right / mentioned.clip(min=1)).sum() / max(1, np.count_nonzero(mentioned))
            smoothed = (right + _PRIOR_MENTIONS * average) / (mentioned + _PRIOR_MENTIONS)
            self.precision[side] = smoothed
            self.recall[side] = (right + 0.5) / (training.popularity + 1)


def _mentions(phrases: PhraseFinder, side: str, documents: AnalysedDocuments) -> sparse.csr_array:
    return phrases.find(documents.tokens(side))[0].astype(bool)


def _forms(thesaurus: Thesaurus) -> tuple[list[str], np.ndarray]:
    """Every label's names, the preferred one first, without qualifiers such as "(law)"."""
    names = [(name, *thesaurus.synonyms(label)) for label, name in enumerate(thesaurus.names)]
    forms = [_QUALIFIER.sub("", form) for own in names for form in own]
    return forms, offsets_of([len(own) for own in names])
