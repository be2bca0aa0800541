"""`stack` for a corpus with several kinds of document, such as catalogue titles and full texts."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import chain, compress
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.matrices import csr
from mltc_toolkit.core.component import State
from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.core.explanation import Explanation
from mltc_toolkit.core.identity import is_complete
from mltc_toolkit.core.options import option_fields
from mltc_toolkit.core.progress import log, silenced
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.evidence.extraction.extractor import Extractor
from mltc_toolkit.evidence.transfer.closeness import TransferredCloseness
from mltc_toolkit.evidence.transfer.feature import Transfer
from mltc_toolkit.evidence.transfer.reader import PassageReader
from mltc_toolkit.evidence.transfer.retriever import ByTransfer
from mltc_toolkit.model.methods.base import Prediction
from mltc_toolkit.model.methods.stack import Stack
from mltc_toolkit.text.analysed import AnalysedDocuments
from mltc_toolkit.text.tokenizer import Tokenizer, hashes
from mltc_toolkit.training.fingerprints import has_rejections, is_known
from mltc_toolkit.training.kinds import (
    FEWEST_OF_A_KIND,
    Lengths,
    Strays,
    Style,
    is_new_style,
    is_separate_peak,
    likeliest,
    longer_groups,
)
from mltc_toolkit.training.set import TrainingSet
from mltc_toolkit.training.shards import lengths_of, records_of, subset

#: A group with this share of the documents, and this many, stays in the main model.
_LARGE_SHARE = 1 / 3
_LARGE = 20_000
#: The main model learns a longer kind's documents too, if they add this share to its own.
_WORTH_SHARING = 0.1
#: A shorter passage says too little, whatever the length of the main kind's documents.
_SHORTEST_PASSAGE = 60
#: Reading in passages is slow, so a longer kind's ranker learns from at most so many texts.
_HELD_OUT = 3000
#: The passages dominate the cost, so more candidates than usual are cheap.
_CANDIDATES = 100
#: With fewer strays than these, the main model labels their like no better than its passages do.
_FEWEST_STRAYS = 100
#: Kinds are numbered. The longer ones follow the main one, and some texts are too long for all.
_MAIN = 0
_NO_KIND = -1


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
    _strays: Strays | None = field(default=None, init=False, repr=False)
    #: The main model's RP@5 on held-out documents.
    _rp_at_5: float = field(default=0.0, init=False, repr=False)
    _kinds: tuple[Kind, ...] = field(default=(), init=False, repr=False)

    def fit(self, corpus: Corpus, thesaurus: Thesaurus) -> Mapping[str, float]:
        lengths = lengths_of(corpus)
        is_labelled = np.array([bool(record.labels) for record in records_of(corpus)], bool)
        # Other systems' runs have no scores for passages.
        can_split = is_labelled.any() and not self.run_features
        groups = self._groups(corpus, is_labelled, lengths) if can_split else []
        is_main = np.ones(len(corpus), bool)
        for rows in groups:
            is_main[rows] = False

        main = subset(corpus, np.flatnonzero(is_main)) if groups else corpus
        scores = super().fit(main, thesaurus)
        self._rp_at_5 = scores.get("RP@5", 0.0)
        if can_split and self.probabilities:
            self._lengths = Lengths.of(lengths[is_main & is_labelled]).below(lengths[~is_main])
            strays = np.flatnonzero(is_main & is_labelled & (lengths > self._lengths.limit))
            if len(strays) >= _FEWEST_STRAYS:
                self._strays = Strays.of(subset(corpus, strays), self._extractor.training.tokenizer)

        longer = [subset(corpus, rows) for rows in groups]
        self._kinds = tuple(self._fit_kind(documents, thesaurus) for documents in longer)
        shared = [documents for documents in longer if len(documents) >= _WORTH_SHARING * len(main)]
        if shared and not self.shareable:
            with silenced(logging.INFO):
                super().update(list(chain.from_iterable(shared)), [], thesaurus)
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
        vars(self).pop("_fallback_stack", None)  # it has the former thesaurus
        new = self._new_kind_among(added)
        if not self._kinds and not new:
            super().update(added, removed, thesaurus)
            return
        self._check_removed(removed)
        self._report_update(added, removed)
        numbers = self._kind_numbers(added)
        numbers[numbers == _NO_KIND] = _MAIN
        new_ids = {document.id for document in new}
        is_of_new_kind = np.array([document.id in new_ids for document in added], bool)
        numbers[is_of_new_kind] = _MAIN + 1 + len(self._kinds)
        added_ids = [document.id for document in added]
        leaving = np.array([*removed, *added_ids], object)

        def follow(stack: Stack, is_taken: np.ndarray) -> None:
            training = stack._extractor.training
            gone = leaving[training.has(leaving)].tolist()
            if is_taken.any() or gone or thesaurus is not training.thesaurus:
                with silenced(logging.INFO):
                    Stack.update(stack, subset(added, np.flatnonzero(is_taken)), gone, thesaurus)

        # The main model keeps any long document that it has learned too, unless a new kind is
        # about to be scored on it.
        stays = self._extractor.training.has(added_ids) & ~is_of_new_kind
        follow(self, (numbers == _MAIN) | stays)
        kinds = []
        for number, kind in enumerate(self._kinds, _MAIN + 1):
            if _keeps_labels(kind, leaving, subset(added, np.flatnonzero(numbers == number))):
                follow(kind.stack, numbers == number)
                kinds.append(kind)
        if new:
            kinds.append(self._fit_kind(new, thesaurus))
            kinds[-1].stack._awaits_labels = self._awaits_labels
        self._kinds = tuple(kinds)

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
        return super().save() | {
            "lengths": self._lengths and asdict(self._lengths),
            "strays": self._strays and self._strays.save(),
            "rp_at_5": self._rp_at_5,
            "kinds": kinds,
        }

    def load(self, state: State, thesaurus: Thesaurus) -> None:
        super().load(state, thesaurus)
        self._lengths = state["lengths"] and Lengths(**state["lengths"])
        self._strays = state["strays"] and Strays.load(state["strays"])
        self._rp_at_5 = state["rp_at_5"]
        self._kinds = ()
        for stored in state["kinds"]:
            stack = self._new_stack()
            stack.load(stored["stack"], thesaurus)
            self._kinds += (Kind(stack, Lengths(**stored["lengths"]), Style.load(stored["style"])),)

    def _training_sets(self) -> list[TrainingSet]:
        return [self._extractor.training, *(kind.stack._extractor.training for kind in self._kinds)]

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
        longer = list(filter(is_complete, compress(added, lengths_of(added) > limit)))
        if not is_separate_peak(lengths_of([d for d in longer if d.labels]), limit):
            return []
        tokenizer = self._extractor.training.tokenizer
        if self._strays is not None and self._strays.include(AnalysedDocuments(longer, tokenizer)):
            return []
        styles = [kind.style for kind in self._kinds]
        is_new = not styles or is_new_style(longer, styles, tokenizer)
        return longer if is_new else []

    def _fit_kind(self, documents: Corpus, thesaurus: Thesaurus) -> Kind:
        lengths = Lengths.of(lengths_of(documents))
        log.info(
            f"{len(documents):,} texts of about {lengths.usual:,} characters are a kind of their "
            "own, with their own ranker, probabilities and sets."
        )
        # The main model knows the labels of a text whose title it has learned as a record.
        titles = [record.title for record in records_of(documents)]
        is_learned = np.isin(hashes(titles), self._extractor.training.title_hashes)
        fitted = self._new_stack(hidden_titles=frozenset(compress(titles, is_learned)))
        if scores := fitted.fit(documents, thesaurus):
            listed = ", ".join(f"{measure} {value:.4f}" for measure, value in scores.items())
            log.info(f"On held-out texts of that kind: {listed}.")
        stack = self._new_stack()  # from now on it sees every title
        stack.load(fitted.save(), thesaurus)
        return Kind(stack, lengths, Style.of(documents, self._extractor.training.tokenizer))

    def _new_stack(self, hidden_titles: frozenset[str] = frozenset()) -> Stack:
        """With the same options, and with this model's reading of passages as further evidence."""
        length = max(_SHORTEST_PASSAGE, self._lengths.usual if self._lengths else 0)
        reader = PassageReader(
            probabilities=self._score_as_main,
            explain=self._explain_as_main,
            extractor=self._main_extractor,
            rp_at_5=self._rp_at_5,
            length=length,
            hidden_titles=hidden_titles,
        )
        stack = Stack(**{name: getattr(self, name) for name in option_fields(Stack)})
        stack.settings = self.settings
        stack.held_out = _HELD_OUT if self.held_out == "auto" else min(self.held_out, _HELD_OUT)
        stack.candidates = _CANDIDATES if self.candidates == "auto" else self.candidates
        stack.borrowed = Transfer(reader), TransferredCloseness(reader), ByTransfer(reader)
        return stack

    def _score_as_main(self, documents: Corpus) -> sparse.csr_array:
        table = self._extractor.table(documents)
        scores = self._scorer.scores(table).astype(np.float32)
        return csr(table.offsets, table.labels, scores, len(table.label_ids))

    def _main_extractor(self) -> Extractor:
        return self._extractor

    def _explain_as_main(self, document: Document, label_ids: Sequence[str]) -> list[Explanation]:
        return super().explain(document, label_ids)

    @cached_property
    def _fallback_stack(self) -> Stack:
        """For a text far longer than any that was learned: the formula, with the passages in it."""
        stack = self._new_stack()
        training = TrainingSet.of([], self._extractor.training.thesaurus, self.settings)
        stack._use_formula(stack._plan(training, ["heuristic"], "names"), training, self._decision)
        return stack

    def _kind_numbers(self, documents: Corpus) -> np.ndarray:
        numbers = np.full(len(documents), _MAIN)
        if self._lengths is not None:
            longer = np.flatnonzero(lengths_of(documents) > self._lengths.limit)
            if len(longer):
                numbers[longer] = self._kinds_of_longer(subset(documents, longer))
        return numbers

    def _kinds_of_longer(self, documents: Corpus) -> np.ndarray:
        """Each rule overrides those before it."""
        analysed = AnalysedDocuments(documents, self._extractor.training.tokenizer)
        lengths = lengths_of(documents)
        styles = [kind.style for kind in self._kinds]
        numbers = np.full(len(documents), _NO_KIND)
        if self._kinds:
            fits = lengths <= max(kind.lengths.limit for kind in self._kinds)
            numbers[fits] = _MAIN + 1 + likeliest(styles, analysed)[fits]
        if self._strays is not None:
            numbers[self._strays.resemble(analysed, styles)] = _MAIN
        # Only the model that has learned a text knows what was rejected for it.
        for holds in (is_known, has_rejections):
            for number, training in enumerate(self._training_sets(), _MAIN):
                numbers[holds(analysed, training)] = number
        return numbers

    def _by_stack(self, documents: Corpus) -> Iterator[tuple[Stack, np.ndarray]]:
        """Each model that some of the documents go to, with their positions."""
        numbers = self._kind_numbers(documents)
        stacks = [self, *(kind.stack for kind in self._kinds)]
        for number in np.unique(numbers).tolist() or [_MAIN]:
            stack = self._fallback_stack if number == _NO_KIND else stacks[number]
            yield stack, np.flatnonzero(numbers == number)


def _keeps_labels(kind: Kind, leaving: np.ndarray, added: Corpus) -> bool:
    """Whether it still has a labelled document after an update. If not, the kind goes."""
    training = kind.stack._extractor.training
    staying = np.flatnonzero(~np.isin(training.id_hashes, hashes(leaving)))
    return bool(training.assigned[staying].nnz) or any(document.labels for document in added)
