"""What the methods that rank candidate labels share: features, a ranker and a threshold."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal

import numpy as np

from mltc_toolkit.core.component import State
from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.core.explanation import Explanation
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.errors import MltcError
from mltc_toolkit.features.extractor import Extractor, Scaling
from mltc_toolkit.methods.base import Method, Prediction
from mltc_toolkit.postprocess.base import Threshold
from mltc_toolkit.rankers.base import Ranker
from mltc_toolkit.registry import registry
from mltc_toolkit.text.profiles import Profiles, title_of

_CANDIDATES_PER_LABEL = 7


@dataclass
class RankingMethod(Method):
    scaling: ClassVar[Scaling]
    usual_candidates: ClassVar[int]

    #: Features and sets, separated by commas.
    features: str
    #: Labels described for each document. `auto` is `usual_candidates`, or more if they have many.
    candidates: int | Literal["auto"] = field(default="auto", kw_only=True)
    ranker: str
    #: Whether the model keeps its training documents' ids and titles, for explanations.
    keep_titles: bool = True

    def __post_init__(self) -> None:
        self.check("candidates", self.candidates == "auto" or self.candidates >= 1, "at least 1")

    def rank(self, table: FeatureTable) -> Run:
        """The final ranking of a table's candidates."""
        raise NotImplementedError

    def predict(self, documents: Corpus, depth: int) -> Prediction:
        size = self._extractor.batch_size
        parts = (documents[start : start + size] for start in range(0, len(documents), size))
        ranking = self.rank(FeatureTable.concatenate(list(map(self._extractor.table, parts))))
        return Prediction(ranking, self._threshold.apply(ranking))

    def explain(self, document: Document, label_ids: Sequence[str]) -> list[Explanation]:
        extractor = self._extractor
        batch = extractor.batch([document])
        labels = [extractor.profiles.thesaurus.index[label] for label in label_ids]
        rows = np.flatnonzero(np.isin(batch.labels, labels))
        shares = self._ranker.contributions(extractor.table([document], batch).values[rows])
        known = {} if shares is None else dict(zip(batch.labels[rows], shares, strict=True))
        return [extractor.explain(batch, label, known.get(label)) for label in labels]

    def update(self, added: Corpus, removed: Sequence[str], thesaurus: Thesaurus) -> None:
        profiles = self._extractor.profiles
        for identifier, found in zip(removed, profiles.has(removed), strict=True):
            if not found:
                raise MltcError(f"The model has no document '{identifier}' to remove.")
        _check_not_row_numbers(added, set(removed), profiles)
        updated = profiles.updated(added, removed, thesaurus)
        lost = profiles.popularity * thesaurus.deprecated[: len(profiles.thesaurus)]
        if lost.any():
            log.warning(
                f"The thesaurus takes out {np.count_nonzero(lost):,} labels that are in use, with "
                f"{lost.sum() / profiles.popularity.sum():.1%} of all assignments. "
                "An update with the former thesaurus brings them back."
            )
        self._extractor.update(updated)
        self._finish(updated)
        replaced = int(profiles.has([document.id for document in added]).sum())
        log.info(
            f"Documents: {len(added) - replaced:,} added, {replaced:,} replaced, "
            f"{len(set(removed)):,} removed; the model now has {len(updated):,}."
        )

    def requires(self) -> list[str]:
        own = f"ranker/{self.ranker}", f"threshold/{self._threshold.name}"
        return [*self._extractor.requires(), *own]

    def save(self) -> State:
        return {
            **self._extractor.save(),
            "candidates": self._extractor.candidates,
            "ranker": self._ranker.dumps(),
            "threshold": {"name": self._threshold.name, "state": self._threshold.save()},
        }

    def load(self, state: State, thesaurus: Thesaurus) -> None:
        self._prepare(state["candidates"])
        self._extractor.load(state, thesaurus)
        self._ranker.loads(state["ranker"])
        name = state["threshold"]["name"]
        self._threshold: Threshold = registry.create("threshold", name, self.settings)
        self._threshold.load(state["threshold"]["state"])

    def _candidates_for(self, corpus: Corpus) -> int:
        if self.candidates != "auto":
            return self.candidates
        mean = sum(len(document.labels) for document in corpus) / len(corpus)
        return max(self.usual_candidates, round(_CANDIDATES_PER_LABEL * mean))

    def _prepare(self, candidates: int) -> None:
        """Make the parts before any work, so that a wrong name is refused at once."""
        self._ranker: Ranker = registry.create("ranker", self.ranker, self.settings)
        self._extractor = Extractor(
            self.features.split(","), self.settings, candidates=candidates, scaling=self.scaling
        )

    def _finish(self, profiles: Profiles) -> None:
        """Called once the features have learned from the final profiles."""
        profiles.release_documents()
        if not self.keep_titles:
            profiles.forget_titles()


def _check_not_row_numbers(added: Corpus, removed: set[str], profiles: Profiles) -> None:
    """Two files that each count from 1 share ids, not documents. Only the titles can tell."""
    rows = [d for number, d in enumerate(added, 1) if d.id == str(number) and d.id not in removed]
    stored = dict(zip(profiles.ids, profiles.titles, strict=True)) if rows else {}
    same = [stored[d.id] == title_of(d) for d in rows if d.id in stored]
    if len(same) >= 3 and not any(same):
        raise MltcError(
            f"The documents' ids are their row numbers, and would replace {len(same):,} other "
            "documents of the model. To add them, give them other ids or none. To replace those, "
            "name them with --remove."
        )
