from dataclasses import dataclass

import numpy as np

from mltc_toolkit.plugin import Postings, Scorer


@dataclass
class TfIdf(Scorer):
    """Classic TF-IDF: the root of a term's count, times its rarity, over the root of the length."""

    name = "tf-idf"
    #: How hard a label's long text is penalised.
    length_power: float = 0.5

    def __post_init__(self) -> None:
        self.check("length_power", 0 <= self.length_power <= 1, "from 0 to 1")

    def weights(self, postings: Postings, short_query: bool) -> np.ndarray:
        idf = 1 + np.log((postings.labels + 1) / (postings.labels_with_term + 1))
        return np.sqrt(postings.count) * idf / postings.length**self.length_power
