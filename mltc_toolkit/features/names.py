"""Matches of a label's name and synonyms in the document."""

import re
from functools import partial

import numpy as np
from scipy import sparse

from mltc_toolkit.algebra.groups import group_of, members_of, offsets_of, reduce_groups
from mltc_toolkit.algebra.matrices import csr, stacked, with_values
from mltc_toolkit.algebra.products import largest_in_rows, largest_products, pair_dots, pick
from mltc_toolkit.core.component import State
from mltc_toolkit.core.explanation import Explanation
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.features.base import Feature
from mltc_toolkit.features.batch import Batch
from mltc_toolkit.features.highlights import words_by_term
from mltc_toolkit.text.analysed import AnalysedDocuments
from mltc_toolkit.text.counts import TermCounts, inverse_frequency, tf_idf
from mltc_toolkit.text.phrases import PhraseFinder
from mltc_toolkit.text.profiles import Profiles
from mltc_toolkit.text.vocabulary import Vocabulary

_QUALIFIER = re.compile(r"\s+\([^()]*\)$")
_PROPOSALS = 20
_UNUSED = 8
_POSTINGS = 200


class Names(Feature):
    """How fully, how often and how early the label's names occur, and how far that is trusted."""

    name = "names"
    columns = (
        *("title-name", "title-any", "opening-any", "text-name", "text-any", "prominence"),
        *("title-phrase", "phrases", "first", "specificity"),
        *("title-precision", "text-precision", "title-recall", "text-recall"),
    )

    def fit(self, profiles: Profiles) -> None:
        self.mentions: dict[str, sparse.csr_array] = {}
        self.update(profiles)

    def update(self, profiles: Profiles) -> None:
        forms, self.offsets = _forms(profiles.thesaurus)
        tokens = profiles.tokenizer(forms)
        self.phrases = PhraseFinder.build(tokens, group_of(self.offsets), len(profiles.thesaurus))
        field, text = TermCounts().extended(tokens), profiles.field("text")
        self.vocabulary = field.vocabulary
        frequencies = np.append(text.frequencies, 0)[
            text.vocabulary.columns(field.vocabulary.terms)
        ]
        self.idf = inverse_frequency(frequencies, len(profiles))
        weights, starts = self.idf[field.counts.indices] - 0.9, field.counts.indptr
        self.specificity = reduce_groups(np.add, weights, starts)
        #: Forms by terms: each term's share of its form.
        self.shares = with_values(field.counts, weights / self.specificity[group_of(starts)])
        self.postings = largest_in_rows(sparse.csr_array(self.shares.T), _POSTINGS)
        self._count_mentions(profiles)

    def save(self) -> State:
        arrays = ("offsets", "idf", "specificity", "shares", "postings")
        learned = ("mentions", "precision", "recall")
        state = {name: getattr(self, name) for name in (*arrays, *learned)}
        return state | {"phrases": self.phrases.save(), "vocabulary": vars(self.vocabulary)}

    def load(self, state: State, profiles: Profiles) -> None:
        vars(self).update(state)
        self.phrases = PhraseFinder.load(state["phrases"])
        self.vocabulary = Vocabulary(**state["vocabulary"])

    def explain(self, batch: Batch, label: int) -> Explanation:
        """The words of the name that the document has most fully, if it has half of one."""
        forms = np.arange(self.offsets[label], self.offsets[label + 1])
        vector = self._vectors(batch, "text")
        cells = np.repeat(forms, vector.nnz), np.tile(vector.indices, len(forms))
        present = pick(self.shares, *cells).reshape(len(forms), vector.nnz)
        best = present[present.sum(axis=1).argmax()]
        if best.sum() < 0.5:
            return Explanation()
        words = words_by_term(batch, "text")
        terms = self.vocabulary.terms[vector.indices[best >= best.max() / 5]]
        return Explanation(words=[words[term] for term in terms.tolist()])

    def propose(self, batch: Batch) -> sparse.csr_array:
        width = len(batch.profiles.thesaurus)
        proposals = sparse.csr_array((len(batch.documents), width), dtype=np.float32)
        for side, weight in (("heading", 1.0), ("text", 0.5)):
            found = self._phrases(batch, side)
            trust = weight * self.precision[side][found.indices] * np.sqrt(found.data)
            proposals = proposals + with_values(found, trust.astype(np.float32))
            terms = largest_in_rows(self._vectors(batch, side), 30)
            forms = largest_products(terms, self.postings, _PROPOSALS)
            owners = np.searchsorted(self.offsets, forms.indices, "right") - 1
            proposals = proposals + csr(forms.indptr, owners, 0.03 * forms.data, width)
        # In a huge thesaurus, the names of unused concepts would crowd out everything else.
        proposals.sum_duplicates()
        unused = batch.profiles.popularity[proposals.indices] == 0
        known, new = (with_values(proposals, proposals.data * own) for own in (~unused, unused))
        return known + largest_in_rows(new, _UNUSED)

    def score(self, batch: Batch) -> np.ndarray:
        forms, starts = members_of(self.offsets, batch.labels)
        rows, preferred = batch.rows[group_of(starts)], starts[:-1]

        def covered(side: str) -> np.ndarray:
            vectors = self._vectors(batch, side)
            return pair_dots(
                with_values(vectors, np.ones_like(vectors.data)), self.shares, rows, forms
            )

        def best(values: np.ndarray) -> np.ndarray:
            return reduce_groups(np.maximum, values, starts)

        title, text = covered("heading"), covered("text")
        in_title, in_text = (batch.pick(self._phrases(batch, side)) for side in ("heading", "text"))
        return np.column_stack(
            (
                title[preferred],
                best(title),
                best(covered("opening")),
                text[preferred],
                best(text),
                best(pair_dots(self._vectors(batch, "text"), self.shares, rows, forms)),
                in_title,
                in_text,
                batch.pick(self._matches(batch, "text")[1]),
                best((text > 0.999) * self.specificity[forms]),
                (in_title > 0) * self.precision["heading"][batch.labels],
                (in_text > 0) * self.precision["text"][batch.labels],
                (in_title == 0) * self.recall["heading"][batch.labels],
                (in_text == 0) * self.recall["text"][batch.labels],
            )
        )

    def trust(self, batch: Batch) -> np.ndarray:
        """For each pair: how often such mentions, in the title and in the text, were right."""
        columns = [self.columns.index(f"{side}-precision") for side in ("title", "text")]
        return batch.values(self.name)[:, columns].sum(axis=1)

    def _count_mentions(self, profiles: Profiles) -> None:
        """Keep which documents mention which labels, so that an update can remove documents."""
        before, self.mentions, self.precision, self.recall = self.mentions, {}, {}, {}
        width = len(profiles.thesaurus)
        for side in ("heading", "text"):
            blocks = [profiles.describe_added((self.name, side), partial(self._mentioned, side))]
            if side in before:
                blocks.insert(0, before[side][profiles.kept])
            mentions = self.mentions[side] = stacked(blocks, width)
            both = mentions.multiply(profiles.assigned).sum(axis=0)
            mentioned = mentions.sum(axis=0)
            # A name that has not been seen yet is trusted as much as the average one.
            usual = (both / mentioned.clip(min=1)).sum() / max(1, np.count_nonzero(mentioned))
            self.precision[side] = (both + 2 * usual) / (mentioned + 2)
            self.recall[side] = (both + 0.5) / (profiles.popularity + 1)

    def _mentioned(self, side: str, documents: AnalysedDocuments) -> sparse.csr_array:
        return self.phrases.find(documents.tokens(side))[0].astype(bool)

    def _vectors(self, batch: Batch, side: str) -> sparse.csr_array:
        return batch.shared(
            (self.name, "vectors", side),
            lambda: tf_idf(self.vocabulary.count(batch.tokens(side)), self.idf),
        )

    def _matches(self, batch: Batch, side: str) -> tuple[sparse.csr_array, sparse.csr_array]:
        return batch.shared((self.name, side), lambda: self.phrases.find(batch.tokens(side)))

    def _phrases(self, batch: Batch, side: str) -> sparse.csr_array:
        return self._matches(batch, side)[0]


def _forms(thesaurus: Thesaurus) -> tuple[list[str], np.ndarray]:
    """Every label's names, the preferred one first, without qualifiers such as "(law)"."""
    names = [(name, *thesaurus.synonyms(label)) for label, name in enumerate(thesaurus.names)]
    forms = [_QUALIFIER.sub("", form) for own in names for form in own]
    return forms, offsets_of([len(own) for own in names])
