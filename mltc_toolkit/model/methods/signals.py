"""Which signals `stack` tries on a corpus, and which of them it keeps."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from mltc_toolkit.core.progress import log
from mltc_toolkit.core.registry import registry
from mltc_toolkit.evidence.extraction.components import Components
from mltc_toolkit.evidence.extraction.extractor import Extractor
from mltc_toolkit.evidence.extraction.sets import FEATURE_SETS, expand_features
from mltc_toolkit.model.methods.earnings import Earning
from mltc_toolkit.training.set import TrainingSet

#: The features of the set `auto`.
AUTO = (
    *FEATURE_SETS["strong"],
    *("subword-words", "coherence", "usage"),
    *("definitions", "lemmas", "name-passages", "subword-passages"),
)
#: These stay whatever they earn. They serve the labels and documents that `update` adds later.
_ESSENTIAL = "neighbours-text", "linear", "names", "heuristic", "definitions"
#: A signal without which the loss does not rise may only have been unlucky. It stays if it has
#: this share of the trees' gain.
_LEAST_GAIN = 0.002


@dataclass(frozen=True)
class Signals:
    features: list[str]
    #: Names and sets, separated by commas.
    retrievers: str
    #: The features that no user has named, and that go if they do not pay.
    on_trial: list[str]

    @classmethod
    def of(cls, features: str, retrievers: str, training: TrainingSet) -> Self:
        """From the options of these names."""
        names = [name.strip() for name in features.split(",")]
        named = [name for name in names if name != "auto"]
        automatic = []
        if "auto" in names:
            components = Components(training.tokenizer.settings, AUTO)
            wanted = expand_features([*AUTO, *named])
            automatic = [n for n in AUTO if n in wanted and components.features[n].suits(training)]
        chosen = expand_features([*automatic, *named])
        if retrievers == "auto":
            theirs = [n for n in chosen if n in AUTO and registry.has("retriever", n)]
            retrievers = ",".join(["strong", *theirs])
        asked_for = expand_features(name for name in named if not name.startswith("-"))
        on_trial = [name for name in automatic if name not in (*_ESSENTIAL, *asked_for)]
        return cls(chosen, retrievers, on_trial)

    def paying(self, extractor: Extractor, earnings: Mapping[str, Earning]) -> Extractor:
        """Retrievers stay, since the ranker learns from the candidates that they found."""
        idle = [
            signal
            for signal, earning in earnings.items()
            if signal in self.on_trial and earning.loss_increase <= 0 and earning.gain < _LEAST_GAIN
        ]
        if not idle:
            return extractor
        log.info(f"These signals earn nothing here, and are left out: {', '.join(idle)}.")
        return extractor.without(idle)
