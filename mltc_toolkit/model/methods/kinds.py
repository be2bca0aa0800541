"""`stack` for a corpus with several kinds of document, such as catalogue titles and full texts."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.matrices import csr
from mltc_toolkit.core.component import State
from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.core.explanation import Explanation
from mltc_toolkit.core.options import option_fields
from mltc_toolkit.core.progress import log, silenced
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.evidence.transfer.feature import Transfer
from mltc_toolkit.evidence.transfer.reader import PassageReader
from mltc_toolkit.evidence.transfer.retriever import ByTransfer
from mltc_toolkit.model.methods.base import Prediction
from mltc_toolkit.model.methods.stack import Stack
from mltc_toolkit.text.tokenizer import Tokenizer
from mltc_toolkit.training.kinds import (
    FEWEST_OF_A_KIND,
    Lengths,
    Style,
    is_new_style,
    is_own_peak,
    length_of,
    likeliest,
    longer_groups,
)
from mltc_toolkit.training.set import TrainingSet
from mltc_toolkit.training.shards import records_of, subset

#: A kind that has this share of the documents, and this many, is not drowned by the others.
_LARGE_SHARE = 1 / 3
_LARGE = 20_000
#: The main model learns a longer kind's documents too, if they add this share to its own.
_WORTH_SHARING = 0.1
#: A shorter passage says too little, whatever the length of the main kind's documents.
_SHORTEST_PASSAGE = 60


class Kind(NamedTuple):
    """Documents that are far longer than the main kind's, and their model."""

    stack: Stack
    lengths: Lengths
    style: Style


@dataclass
class StackByKind(Stack):
    """Neighbours, classifiers, embeddings and names, weighed by trees and a small network."""

    # As a `Stack`, it is the model of the main kind: the shortest documents. Each longer kind has
    # a `Stack` of its own, to which the main model, reading passage by passage, is one more signal.

    #: Those of the main kind. Without them, the main model takes texts of any length.
    _lengths: Lengths | None = field(default=None, init=False, repr=False)
    #: The main model's RP@5 on held-out documents.
    _precision: float = field(default=0.0, init=False, repr=False)
    _kinds: tuple[Kind, ...] = field(default=(), init=False, repr=False)

    def fit(self, corpus: Corpus, thesaurus: Thesaurus) -> Mapping[str, float]:
        lengths = np.fromiter(map(length_of, corpus), np.int64, len(corpus))
        is_labelled = np.array([bool(record.labels) for record in records_of(corpus)], bool)
        # Other systems' runs have no scores for passages.
        can_split = is_labelled.any() and not self.run_features
        groups = self._groups(corpus, is_labelled, lengths) if can_split else []
        main = np.setdiff1d(np.arange(len(corpus)), np.concatenate([[], *groups]))
        scores = super().fit(subset(corpus, main) if groups else corpus, thesaurus)
        if can_split and self.probabilities:
            self._lengths = Lengths.of(lengths[main[is_labelled[main]]])
        self._precision = scores.get("RP@5", 0.0)
        longer = [subset(corpus, rows) for rows in groups]
        self._kinds = tuple(self._fit_kind(documents, thesaurus) for documents in longer)
        shared = [found for found in longer if len(found) >= _WORTH_SHARING * len(main)]
        if shared and not self.shareable:
            with silenced(logging.INFO):
                super().update([d for documents in shared for d in documents], [], thesaurus)
        return scores

    def predict_among(
        self, documents: Corpus, depth: int, allowed: np.ndarray | None
    ) -> Prediction:
        parts = list(self._by_stack(documents))
        found = [
            Stack.predict_among(stack, subset(documents, rows), depth, allowed)
            for stack, rows in parts
        ]
        if len(found) == 1:
            return found[0]
        order = np.argsort(np.concatenate([rows for _, rows in parts]))
        return Prediction(
            ranking=Run.concatenate(part.ranking for part in found).take(order),
            decided=Run.concatenate(part.decided for part in found).take(order),
            learned=sum(part.learned for part in found),
        )

    def explain(self, document: Document, label_ids: Sequence[str]) -> list[Explanation]:
        ((stack, _),) = self._by_stack([document])
        return Stack.explain(stack, document, label_ids)

    def update(self, added: Corpus, removed: Sequence[str], thesaurus: Thesaurus) -> None:
        """Each document goes to the model of its kind, and leaves any other that has its id."""
        vars(self).pop("_stack_of_no_kind", None)  # it has the former thesaurus
        new = self._new_kind_among(added)
        if not self._kinds and not new:
            super().update(added, removed, thesaurus)
            return
        self._check_removed(removed)
        new_ids = {document.id for document in new}
        others = [document for document in added if document.id not in new_ids]
        places = self._places(others).clip(min=0)  # a text of no kind teaches the main model
        leaving = np.array([*removed, *(document.id for document in added)], object)
        stacks = [self, *(kind.stack for kind in self._kinds)]
        self._report_update(added, removed)
        for place, stack in enumerate(stacks):
            taken = [others[row] for row in np.flatnonzero(places == place)]
            gone = leaving[stack._extractor.training.has(leaving)].tolist()
            if taken or gone or thesaurus is not stack._extractor.training.thesaurus:
                with silenced(logging.INFO):
                    Stack.update(stack, taken, gone, thesaurus)
        if new:
            self._kinds += (self._fit_kind(new, thesaurus),)

    def requires(self) -> list[str]:
        needed = [entry for kind in self._kinds for entry in kind.stack.requires()]
        return list(dict.fromkeys([*super().requires(), *needed]))

    def save(self) -> State:
        kinds = [
            {
                "stack": kind.stack.save(),
                "lengths": asdict(kind.lengths),
                "style": kind.style.save(),
            }
            for kind in self._kinds
        ]
        lengths = self._lengths and asdict(self._lengths)
        return super().save() | {"lengths": lengths, "precision": self._precision, "kinds": kinds}

    def load(self, state: State, thesaurus: Thesaurus) -> None:
        super().load(state, thesaurus)
        self._lengths = state["lengths"] and Lengths(**state["lengths"])
        self._precision = state["precision"]
        self._kinds = ()
        for stored in state["kinds"]:
            stack = self._new_stack()
            stack.load(stored["stack"], thesaurus)
            self._kinds += (Kind(stack, Lengths(**stored["lengths"]), Style.load(stored["style"])),)

    def _training_sets(self) -> list[TrainingSet]:
        return [stack._extractor.training for stack in (self, *(k.stack for k in self._kinds))]

    def _groups(
        self, corpus: Corpus, is_labelled: np.ndarray, lengths: np.ndarray
    ) -> list[np.ndarray]:
        """The rows of each kind but the main one."""
        groups = longer_groups(lengths)
        if len(groups) == 2:
            tokenizer = Tokenizer(self.settings)
            scattered, blocks = (subset(corpus, rows) for rows in groups)
            if not is_new_style(blocks, [Style.of(scattered, tokenizer)], tokenizer):
                groups = [np.union1d(*groups)]
        large = max(_LARGE, _LARGE_SHARE * is_labelled.sum())
        groups = [rows for rows in groups if FEWEST_OF_A_KIND <= is_labelled[rows].sum() < large]
        left = is_labelled.sum() - sum(is_labelled[rows].sum() for rows in groups)
        return groups if left >= FEWEST_OF_A_KIND else []

    def _new_kind_among(self, added: Corpus) -> list[Document]:
        """The long documents of an update, if they are enough and like no kind so far."""
        if self._lengths is None:
            return []
        limit = self._lengths.limit
        longer = [d for d in added if d.labels and not d.unfinished and length_of(d) > limit]
        if not is_own_peak(np.array(list(map(length_of, longer))), limit):
            return []
        styles = [kind.style for kind in self._kinds]
        is_new = not styles or is_new_style(longer, styles, self._extractor.training.tokenizer)
        return longer if is_new else []

    def _fit_kind(self, documents: Corpus, thesaurus: Thesaurus) -> Kind:
        lengths = Lengths.of(np.array(list(map(length_of, documents))))
        log.info(
            f"{len(documents):,} texts of about {lengths.usual:,} characters are a kind of their "
            "own, with their own ranker, probabilities and sets."
        )
        stack = self._new_stack()
        if scores := stack.fit(documents, thesaurus):
            listed = ", ".join(f"{measure} {value:.4f}" for measure, value in scores.items())
            log.info(f"On held-out texts of that kind: {listed}.")
        return Kind(stack, lengths, Style.of(documents, self._extractor.training.tokenizer))

    def _new_stack(self) -> Stack:
        """With the same options, and with this model's reading of passages as further evidence."""
        length = max(_SHORTEST_PASSAGE, self._lengths.usual if self._lengths else 0)
        reader = PassageReader(
            self._score_as_main, self._explain_as_main, self._popularity, self._precision, length
        )
        stack = Stack(**{name: getattr(self, name) for name in option_fields(Stack)})
        stack.settings = self.settings
        stack.borrowed = Transfer(reader), ByTransfer(reader)
        return stack

    def _score_as_main(self, documents: Corpus) -> sparse.csr_array:
        table = self._extractor.table(documents)
        scores = self._scorer.scores(table).astype(np.float32)
        return csr(table.offsets, table.labels, scores, len(table.label_ids))

    def _popularity(self) -> np.ndarray:
        return self._extractor.training.popularity

    def _explain_as_main(self, document: Document, label_ids: Sequence[str]) -> list[Explanation]:
        return super().explain(document, label_ids)

    @cached_property
    def _stack_of_no_kind(self) -> Stack:
        """For a text far longer than any that was learned: the formula, with the passages in it."""
        stack = self._new_stack()
        training = TrainingSet.of([], self._extractor.training.thesaurus, self.settings)
        stack._use_formula(stack._plan(training, ["heuristic"], "names"), training, self._decision)
        return stack

    def _places(self, documents: Corpus) -> np.ndarray:
        """For each document: 0 for the main kind, from 1 for the others, and -1 for none."""
        places = np.zeros(len(documents), np.int64)
        if self._lengths is None:
            return places
        lengths = np.array(list(map(length_of, documents)), np.int64)
        places[lengths > self._lengths.limit] = -1
        longest = max((kind.lengths.limit for kind in self._kinds), default=0)
        if len(rows := np.flatnonzero((places < 0) & (lengths <= longest))):
            styles = [kind.style for kind in self._kinds]
            tokenizer = self._extractor.training.tokenizer
            places[rows] = 1 + likeliest(styles, subset(documents, rows), tokenizer)
        return places

    def _by_stack(self, documents: Corpus) -> Iterator[tuple[Stack, np.ndarray]]:
        """Each model that some of the documents go to, with their positions."""
        places = self._places(documents)
        for place in np.unique(places).tolist() or [0]:
            rows = np.flatnonzero(places == place)
            if place < 0:
                yield self._stack_of_no_kind, rows
            else:
                yield self._kinds[place - 1].stack if place else self, rows
