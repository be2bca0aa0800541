"""Which documents describe the labels, which train the rankers, and which are scored."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from mltc_toolkit.core.component import Component
from mltc_toolkit.core.cooccurrence import Cooccurrence
from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.labels import label_matrix
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.runs.postprocess.propagation import Propagation
from mltc_toolkit.training.splitting import PROFILES_SHARE, Splitter, by_date

FOLDS = range(5)
#: Nested cross-validation for the thresholds: a system is trained on one group and ranks the
#: other. A fold's threshold is fitted on that run of its group's other folds, so neither the
#: threshold nor the system behind its dev run has seen the fold.
GROUPS = (0, 1), (2, 3, 4)
_FEWEST_DOCUMENTS = 20


@dataclass
class Protocol(Component):
    """The study's own options."""

    name = "study"
    #: The ranker of `ltr` and its variants.
    ranker: str = "adarank"
    #: How many labels each system ranks.
    candidates: int = 100
    #: The share of its own score that a label keeps in propagation, as in the paper.
    alpha: float = Propagation.alpha
    #: The rounds of propagation, as in the paper.
    iterations: int = Propagation.iterations
    #: How many of a document's labels pass their score on. The paper has `all`.
    depth: int | Literal["all"] = 10

    def __post_init__(self) -> None:
        self.check("candidates", 5 <= self.candidates < 2**31, "at least 5")
        depth = None if self.depth == "all" else self.depth
        self.propagation = Propagation(alpha=self.alpha, iterations=self.iterations, depth=depth)


@dataclass(frozen=True, eq=False)
class Partition:
    """Documents keep only the labels that the profiles have. Copies stay in one part."""

    thesaurus: Thesaurus
    profiles: Corpus
    scored: Corpus
    #: The fold of each scored document.
    folds: np.ndarray
    labels: frozenset[str]

    @classmethod
    def of(cls, corpus: Corpus, thesaurus: Thesaurus, settings: Settings) -> Self:
        if any(document.features is not None for document in corpus):
            raise MltcError(
                "The study needs text, and these documents are ready-made features. "
                "`experiment f1` takes them."
            )
        labelled = [document for document in corpus if document.labels]
        if len(labelled) < _FEWEST_DOCUMENTS:
            raise MltcError(
                f"The study takes at least {_FEWEST_DOCUMENTS} labelled documents; "
                f"{len(labelled)} of the {len(corpus)} given have labels."
            )
        splitter = Splitter.of_documents(labelled, settings)
        splitter.note_copies()
        older_rows, newer_rows = splitter.cut(by_date(labelled), PROFILES_SHARE)
        older = [labelled[row] for row in older_rows.tolist()]
        used = np.unique(label_matrix(older, thesaurus).indices)
        labels = frozenset(thesaurus.ids[label] for label in used.tolist())
        rows = [row for row in newer_rows.tolist() if not labels.isdisjoint(labelled[row].labels)]
        text_numbers = splitter.places(np.array(rows, np.int64))  # copies share a number
        texts = len(np.unique(text_numbers))
        if texts < len(FOLDS):
            raise MltcError(
                f"Only {texts} of the newest {len(newer_rows)} documents have a label that the "
                "older ones have too. If they have no dates and are sorted by label, shuffle them."
            )
        fold_of_text = np.random.default_rng(settings.seed).permutation(texts) % len(FOLDS)
        folds = fold_of_text[text_numbers]
        scored = with_labels([labelled[row] for row in rows], labels)
        return cls(thesaurus, with_labels(older, labels), scored, folds, labels)

    @cached_property
    def gold(self) -> Run:
        return Run.from_documents(self.scored)

    @cached_property
    def cooccurrence(self) -> Cooccurrence:
        return Cooccurrence.from_run(Run.from_documents(self.profiles))

    def rows(self, folds: tuple[int, ...]) -> np.ndarray:
        """Where the documents of some folds stand among the scored ones."""
        return np.flatnonzero(np.isin(self.folds, folds))

    def documents(self, folds: tuple[int, ...]) -> list[Document]:
        return [self.scored[row] for row in self.rows(folds)]

    def joined(self, parts: dict[tuple[int, ...], Run]) -> Run:
        """One run in the order of `scored`, from runs on groups of folds."""
        rows = np.concatenate([self.rows(folds) for folds in parts])
        return Run.concatenate(parts.values()).take(np.argsort(rows))


def others(folds: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(fold for fold in FOLDS if fold not in folds)


def with_labels(corpus: Corpus, labels: frozenset[str]) -> list[Document]:
    """The documents that have any of these labels, without their other ones."""
    documents = []
    for document in corpus:
        if kept := tuple(label for label in document.labels if label in labels):
            documents.append(replace(document, labels=kept))
    return documents
