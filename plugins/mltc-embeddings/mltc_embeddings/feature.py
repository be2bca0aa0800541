"""Closeness in meaning between a document and a label's name and documents."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mltc_embeddings.space import EmbeddingSpace
from mltc_embeddings.vectors import cosines, nearest
from mltc_toolkit.plugin import Batch, Explanation, Feature, SimilarDocument


@dataclass
class Embeddings(EmbeddingSpace, Feature):
    """Closeness in meaning to the label's name and to its documents, by a sentence encoder."""

    columns = ("name", "name-lead", "centroid", "centroid-lead", "closest", "votes")

    def propose(self, batch: Batch) -> sparse.csr_array:
        return self.candidates(batch)

    def score(self, batch: Batch) -> np.ndarray:
        queries = self._queries(batch)
        pairs = queries[batch.rows]
        name = cosines(pairs, self._name_points[batch.labels])
        centroid = cosines(pairs, self._centroids[batch.labels])
        rows, similarities = self._nearest_documents(batch)
        closest = np.zeros(len(batch.labels), np.float32)
        for place in range(rows.shape[1]):
            carries = batch.pick(batch.profiles.assigned[rows[:, place]])
            closest = np.maximum(closest, carries * similarities[batch.rows, place])
        return np.column_stack(
            (
                name,
                name - nearest(queries, self._name_points, 1)[1][batch.rows, 0],
                centroid,
                centroid - nearest(queries, self._centroids[self._used], 1)[1][batch.rows, 0],
                closest,
                batch.pick(self._votes(batch)),
            )
        )

    def explain(self, batch: Batch, label: int) -> Explanation:
        profiles = batch.profiles
        (rows,), (similarities,) = self._nearest_documents(batch)
        carries = np.isin(rows, profiles.by_label[[label]].indices) & (similarities > 0)
        similar = [
            SimilarDocument(id=profiles.ids[row], title=profiles.titles[row], similarity=value)
            for row, value in zip(rows[carries], similarities[carries].tolist(), strict=True)
        ]
        return Explanation(documents=similar[:3])
