"""How indexers have used a label, whatever the document at hand."""

import numpy as np

from mltc_toolkit.evidence.names.matcher import NameMatcher
from mltc_toolkit.evidence.resource import Uses
from mltc_toolkit.evidence.subwords.feature import SubwordFeature
from mltc_toolkit.training.batch import Batch


class Usage(SubwordFeature):
    """How often the label is used, and how closely that follows its names."""

    name = "usage"
    columns = ("documents", "as-named", "name-precision")
    matcher = Uses(NameMatcher)

    def score_with_embeddings(self, batch: Batch) -> np.ndarray:
        return self.by_column(
            {
                "documents": np.log1p(batch.training.popularity[batch.labels]),
                "as-named": self.embeddings.labels.cosines_with_names(batch.labels),
                "name-precision": self.matcher.precision["text"][batch.labels],
            }
        )
