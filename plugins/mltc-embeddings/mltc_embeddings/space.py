"""Labelled documents and labels in one space, and what lies near a new document there."""

import numpy as np
from scipy import sparse

from mltc_embeddings.vectors import (
    centre,
    cosines,
    highest_cosines,
    nearest,
    unit,
    whitened,
    whitening,
)
from mltc_toolkit.plugin import Batch, Explanation, SimilarDocument, TrainingSet

#: A neighbour's vote weighs its cosine to this power.
_SHARPNESS = 8
#: Beside the neighbours' votes, which add up to 1, the n-th nearest name gets this / n.
_NAME_VOTE = 0.2


class Space:
    """Documents and names are each centred on their own mean, and whitened alike."""

    def __init__(self, documents: np.ndarray, names: np.ndarray, training: TrainingSet) -> None:
        is_current = ~training.thesaurus.deprecated
        self._origin = centre(documents)
        self._whitening = whitening(documents)
        self.documents = whitened(documents, self._origin, self._whitening)
        self.names = whitened(names, centre(names), self._whitening)
        self.names[~is_current] = 0
        self.centroids = unit(training.by_label @ self.documents)
        # As a neighbour, an unfinished document would vote against the labels that it lacks.
        self.documents[training.unfinished] = 0
        self.used = np.flatnonzero(training.popularity)
        self.unused = np.flatnonzero((training.popularity == 0) & is_current)

    def place(self, vectors: np.ndarray) -> np.ndarray:
        """New documents' points. A vector of zeros, for no text, resembles nothing."""
        points = whitened(vectors, self._origin, self._whitening)
        points[~vectors.any(axis=1)] = 0
        return points


class Neighbourhood:
    """A batch's documents in a space, with the labelled documents nearest to each."""

    columns = ("name", "name-lead", "centroid", "centroid-lead", "closest", "votes")

    def __init__(self, space: Space, vectors: np.ndarray, neighbours: int) -> None:
        self._space = space
        self._points = space.place(vectors)
        self._rows, self._cosines = nearest(self._points, space.documents, neighbours)

    def values(self, batch: Batch) -> dict[str, np.ndarray]:
        """Each of the `columns`, for the batch's pairs."""
        space = self._space
        points = self._points[batch.rows]
        name = cosines(points, space.names[batch.labels])
        centroid = cosines(points, space.centroids[batch.labels])
        best_name = highest_cosines(self._points, space.names)
        best_centroid = highest_cosines(self._points, space.centroids[space.used])
        closest = np.zeros(len(batch.labels), np.float32)
        for rows, similarities in zip(self._rows.T, self._cosines.T, strict=True):
            has_label = batch.pick(batch.training.assigned[rows])
            closest = np.maximum(closest, has_label * similarities[batch.rows])
        return {
            "name": name,
            "name-lead": name - best_name[batch.rows],
            "centroid": centroid,
            "centroid-lead": centroid - best_centroid[batch.rows],
            "closest": closest,
            "votes": batch.pick(self.votes(batch)),
        }

    def votes(self, batch: Batch) -> sparse.csr_array:
        """Documents by labels: the weighted share of the neighbours that have each label."""
        weights = self._cosines.astype(np.float64).clip(min=0) ** _SHARPNESS
        weights /= weights.sum(axis=1, keepdims=True).clip(min=1e-30)
        return _matrix(self._rows, weights, len(batch.training)) @ batch.training.assigned

    def candidates(self, batch: Batch, names: int) -> sparse.csr_array:
        """Documents by labels: the neighbours' votes, and some for the nearest names."""
        scores = self.votes(batch)
        # Labels without documents get places of their own, since no neighbour speaks for them.
        for group in (self._space.used, self._space.unused):
            places, _ = nearest(self._points, self._space.names[group], names)
            scores += votes_by_rank(group[places], scores.shape[1])
        return scores

    def explain(self, batch: Batch, label: int) -> Explanation:
        """The first document's three nearest neighbours that have the label."""
        training = batch.training
        with_label = set(training.by_label[[label]].indices.tolist())
        similar = [
            SimilarDocument(id=training.ids[row], title=training.titles[row], similarity=cosine)
            for row, cosine in zip(self._rows[0].tolist(), self._cosines[0].tolist(), strict=True)
            if row in with_label and cosine > 0
        ]
        return Explanation(documents=similar[:3])


def votes_by_rank(labels: np.ndarray, width: int) -> sparse.csr_array:
    """Documents by labels, from each document's nearest labels in order."""
    votes = _NAME_VOTE / np.arange(1, labels.shape[1] + 1)
    return _matrix(labels, np.broadcast_to(votes, labels.shape), width)


def _matrix(columns: np.ndarray, values: np.ndarray, width: int) -> sparse.csr_array:
    """From equally many columns and values for each row."""
    offsets = np.arange(len(columns) + 1) * columns.shape[1]
    parts = values.astype(np.float32).ravel(), columns.ravel().copy(), offsets
    return sparse.csr_array(parts, (len(columns), width))
