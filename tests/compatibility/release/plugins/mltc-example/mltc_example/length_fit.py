import numpy as np

from mltc_toolkit.plugin import Batch, Corpus, Feature, Profiles, State


class LengthFit(Feature):
    """How close the document's length is to that of the label's documents."""

    name = "length-fit"

    def fit(self, profiles: Profiles) -> None:
        self._use(_lengths(profiles.documents), profiles)

    def update(self, profiles: Profiles) -> None:
        added = _lengths(profiles.added.documents)
        self._use(np.concatenate((self.lengths[profiles.kept], added)), profiles)

    def save(self) -> State:
        return {"lengths": self.lengths}

    def load(self, state: State, profiles: Profiles) -> None:
        self._use(state["lengths"], profiles)

    def score(self, batch: Batch) -> np.ndarray:
        return -np.abs(_lengths(batch.documents)[batch.rows] - self.usual[batch.labels])

    def _use(self, lengths: np.ndarray, profiles: Profiles) -> None:
        self.lengths = lengths
        # One imagined document of average length gives a value to labels that have none.
        self.usual = (profiles.by_label @ lengths + lengths.mean()) / (profiles.popularity + 1)


def _lengths(documents: Corpus) -> np.ndarray:
    return np.log1p([len(document.full_text) for document in documents])
