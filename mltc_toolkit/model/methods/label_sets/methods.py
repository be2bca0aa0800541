"""The classifiers of Wang et al. (2018), which choose each document's label set as a whole."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from mltc_toolkit.core.corpus import Corpus
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.model.methods.label_sets.chain import Chain, Independent
from mltc_toolkit.model.methods.label_sets.crf import PairwiseCrf
from mltc_toolkit.model.methods.label_sets.mixture import Mixture
from mltc_toolkit.model.methods.label_sets.model import Learner
from mltc_toolkit.model.methods.label_sets.pipeline import MOST_PAIRS, MOST_WEIGHTS, LabelSetMethod
from mltc_toolkit.model.methods.label_sets.support import SetSupport, unseen_share


@dataclass
class _OpenEnded(LabelSetMethod):
    """A model that gives every label set a probability, not only those of the support."""

    #: Under stage S, still allow for the sets that no training document has.
    smoothing: bool = True

    def _smoothing(self, y: np.ndarray) -> float:
        return unseen_share(y) if self.smoothing else 0.0


@dataclass
class BinaryRelevance(_OpenEnded):
    """One logistic regression for each label, decoded for instance F1."""

    name = "br"
    model = Independent

    def _learner(self) -> Learner:
        return Independent.learn


@dataclass
class ClassifierChain(_OpenEnded):
    """A probabilistic classifier chain: each label also depends on the commoner ones."""

    name = "pcc"
    model = Chain
    #: The width of the beam search, which decodes where neither S nor G does.
    beam: int = 15

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check("beam", 1 <= self.beam <= 1000, "1 to 1000")

    def _learner(self) -> Learner:
        return partial(Chain.learn, beam=self.beam)


@dataclass
class RandomField(LabelSetMethod):
    """A conditional random field over the label sets that occur in training."""

    name = "crf"
    model = PairwiseCrf
    #: Learn a weight for each pair of labels.
    pairs: bool = True
    #: In training, how far a true set should outscore one that shares no label with it.
    margin: float = 4.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check("margin", 0 <= self.margin <= 20, "0 to 20")

    def _learner(self) -> Learner:
        return partial(PairwiseCrf.learn, pairs=self.pairs, margin=self.margin)

    def _check_size(self, y: np.ndarray, features: int) -> int:
        weights = super()._check_size(y, features)
        work = len(y) * len(SetSupport.of(y)[0])
        self._limit("documents × distinct label sets", work, 2_000_000_000, "Use --method pcc")
        return weights

    def fit(self, corpus: Corpus, thesaurus: Thesaurus) -> Mapping[str, float]:
        scores = super().fit(corpus, thesaurus)
        if (unseen := unseen_share(self._learn_labels(corpus, thesaurus))) > 0.5:
            log.warning(
                "The CRF knows only the label sets that it has seen, and about %.0f%% of new "
                "documents will have another. --method pcc is likely to do better.",
                100 * unseen,
            )
        return scores

    def _letters(self, stages: str) -> str:
        """The model knows no set outside the support, so stage S always applies."""
        return super()._letters(stages).replace("S", "") + "S"


@dataclass
class BernoulliMixture(_OpenEnded):
    """A conditional Bernoulli mixture: a gate chooses among several sets of regressions."""

    name = "cbm"
    model = Mixture
    #: The size of the mixture.
    components: int = 20
    #: Let the components share one set of weights, and learn only how they differ from it.
    shared: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check("components", 1 <= self.components <= 200, "1 to 200")

    def _learner(self) -> Learner:
        return partial(Mixture.learn, components=self.components, shared=self.shared)

    def _check_size(self, y: np.ndarray, features: int) -> int:
        weights = super()._check_size(y, features) * (self.components + 1)
        remedy = "Lower --option cbm.components, or use --method pcc"
        self._limit("weights (features × labels × (components + 1))", weights, MOST_WEIGHTS, remedy)
        scores = y.size * self.components
        self._limit("documents × labels × components", scores, 10 * MOST_PAIRS, remedy)
        return weights
