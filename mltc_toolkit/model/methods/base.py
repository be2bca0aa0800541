"""The method plugin kind."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from mltc_toolkit.core.component import Component, State
from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.explanation import Explanation
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.runs.evaluation import evaluate

#: What the name of a score starts with if it was measured on the newest training documents.
NEWEST = "newest "


@dataclass(frozen=True)
class Prediction:
    """Two runs on the same documents."""

    #: The likely labels, best first.
    ranking: Run
    #: The label set that the method would assign.
    decided: Run
    #: How many of the documents the method has learned from, as far as it noticed.
    learned: int = 0


class Method(Component):
    """A whole classifier. Documents' labels arrive spelled as the thesaurus's ids."""

    #: Other components whose options apply: kinds ("scorer"), "kind/name" or classes.
    uses: ClassVar[tuple[str | type[Component], ...]] = ("analyzer",)
    #: Whether it takes ready-made features as well as text.
    takes_features: ClassVar[bool] = False
    #: Whether its scores are probabilities.
    probabilities: ClassVar[bool] = False
    #: Whether the fitted method holds nothing of any single document.
    shareable: bool = False
    #: `fit` refuses fewer labelled documents than these.
    fewest_labelled: ClassVar[int] = 5

    @property
    def run_features(self) -> Sequence[str]:
        """The names of the runs that `with_runs` gave it for `fit`. It needs them ever after."""
        return ()

    def with_runs(self, runs: Mapping[str, Run]) -> Self:
        """A copy that reads other systems' scores from these runs, in `fit` or in `predict`."""
        raise MltcError(
            f"The method '{self.name}' takes no --run-feature. `stack` and the `ltr` methods do."
        )

    def sets_aside(self, records: Corpus, thesaurus: Thesaurus) -> bool:
        """Whether it takes documents without labels for not labelled yet, not for examples."""
        return False

    def fit(self, corpus: Corpus, thesaurus: Thesaurus) -> Mapping[str, float]:
        """Learn, and return the scores on documents that were held out, if any were."""
        raise NotImplementedError

    def predict(self, documents: Corpus, depth: int) -> Prediction:
        """Label a batch, ranking at least `depth` labels for each document where it can.

        Batches may run on several threads at once, and a document's result must not depend on
        the others in its batch.
        """
        raise NotImplementedError

    def predict_among(
        self, documents: Corpus, depth: int, allowed: np.ndarray | None
    ) -> Prediction:
        """`predict`, with a ranking that also reaches the best of the labels that a mask allows.

        The other labels stay in it. They show whether a document is about the allowed ones at all.
        """
        return self.predict(documents, depth if allowed is None else len(allowed))

    def trained_on(self, documents: Corpus) -> np.ndarray:
        """Whether it has learned from each document's text, as far as it can tell."""
        return np.zeros(len(documents), bool)

    def explain(self, document: Document, label_ids: Sequence[str]) -> list[Explanation]:
        """The reasons for some of the labels that `predict` gave the document."""
        return [Explanation() for _ in label_ids]

    def revisions(self, records: Corpus, removed: Sequence[str], force: bool) -> Corpus:
        """What `update` is to be given for these records. By default, an id is enough to replace.

        A method that knows its documents' texts applies the rule in `core.identity`.
        """
        return records

    def update(self, added: Corpus, removed: Sequence[str], thesaurus: Thesaurus) -> None:
        """Take new documents, forget those with the ids in `removed`, and follow the thesaurus.

        An added document replaces one with its id. Concepts keep their positions: new ones come
        last, and those that were taken out are marked as deprecated. Replace the arrays that
        `load` received and never write to them: the model as it was still uses them.
        """
        raise MltcError(f"The method '{self.name}' cannot be updated. Run fit again.")

    def requires(self) -> list[str]:
        """The components that a fitted model needs, each as "kind/name"."""
        return []

    def save(self) -> State:
        raise NotImplementedError

    def load(self, state: State, thesaurus: Thesaurus) -> None:
        """Restore what `save` returned."""
        raise NotImplementedError


def held_out_scores(ranking: Run, decided: Run, gold: Run, measure: str = "F1") -> dict[str, float]:
    """The usual measures, and the one that the sets were chosen for."""
    ranked = evaluate(ranking, gold, ["P@5", "RP@5", "nDCG@5"])
    return ranked | evaluate(decided, gold, ["F1", "microF1", measure])
