"""Which evidence to extract, before anything is learned."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

from mltc_toolkit.core.component import Component
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.evidence.extraction.components import Components
from mltc_toolkit.evidence.extraction.normalization import Normalization
from mltc_toolkit.evidence.extraction.sets import (
    ENCODER,
    default_retrievers,
    expand_features,
    expand_retrievers,
)
from mltc_toolkit.evidence.feature import Feature
from mltc_toolkit.evidence.lexical.mix import Retrieval
from mltc_toolkit.evidence.retriever import Retriever
from mltc_toolkit.text.analyzers import Analysis
from mltc_toolkit.training.set import TrainingSet
from mltc_toolkit.training.splitting import Splitter
from mltc_toolkit.training.texts import TEXT

#: The components whose options apply to extraction.
EXTRACTION: tuple[str | type[Component], ...] = (
    *("resource", "retriever", "feature", "scorer", "representation", "analyzer"),
    *(Analysis, Retrieval),
)


@dataclass(frozen=True, kw_only=True)
class Plan:
    """`Extractor.fit` makes new components from it, once for each fold."""

    settings: Settings
    #: Names, or instances that no name can create. Each feature becomes columns.
    features: Sequence[str | Feature]
    retrievers: Sequence[str | Retriever]
    #: How many labels are described for each document.
    candidates: int | Literal["all"]
    normalization: Normalization
    #: Whether popular labels take the places that the retrievers leave.
    fills_up: bool = True
    #: Whether documents are described without anything of a single training document.
    shareable: bool = False

    @classmethod
    def of(
        cls,
        features: Sequence[str],
        settings: Settings,
        *,
        retrievers: Sequence[str] | None = None,
        candidates: int | Literal["all"] = 100,
        normalization: Normalization = "minmax",
        extra: Sequence[Feature | Retriever] = (),
        fills_up: bool = True,
    ) -> Self:
        """From names and sets as users write them. A wrong name is refused at once."""
        extra_features = [each for each in extra if isinstance(each, Feature)]
        extra_retrievers = [each for each in extra if isinstance(each, Retriever)]
        encoder = [ENCODER] if settings.options.get(f"resource/{ENCODER}") else []
        named_features = expand_features([*features, *encoder])
        chosen_features: list[str | Feature] = [*named_features, *extra_features]
        if not chosen_features:
            raise MltcError("No feature is named. Try paper, lean or strong.")
        if retrievers is None:
            retrievers = default_retrievers(Components(settings, chosen_features).resources)
        chosen_retrievers: list[str | Retriever] = []
        if candidates != "all":
            chosen_retrievers = [*expand_retrievers([*retrievers, *encoder]), *extra_retrievers]
        plan = cls(
            settings=settings,
            features=chosen_features,
            retrievers=chosen_retrievers,
            candidates=candidates,
            normalization=normalization,
            fills_up=fills_up,
        )
        if not any(plan.columns(plan.components()).values()):
            raise MltcError("The features have no columns. `metadata` needs its option `keys`.")
        return plan

    def for_sharing(self) -> Self:
        """The classifiers find the candidates that the neighbours no longer can."""
        stand_in = ["margins"] if "linear" in self.components().resources else []
        retrievers = [*self.retrievers, *stand_in] if self.retrievers else []
        return replace(self, retrievers=retrievers, shareable=True)

    def components(self) -> Components:
        return Components(self.settings, self.features, self.retrievers)

    def columns(self, components: Components) -> dict[str, list[str]]:
        """Each feature's columns. One that is there only to be read by another has none."""
        names = (each if isinstance(each, str) else each.name for each in self.features)
        return {name: components.features[name].column_names for name in names}

    def scan(self, training: TrainingSet) -> None:
        """Read the texts once, for all the components and all the folds."""
        components = self.components()
        fields = [field for each in components for field in each.fields(training)]
        annotators = [annotator for each in components for annotator in each.annotators(training)]
        training.texts.scan([TEXT, *fields], annotators)

    def splitter(self, training: TrainingSet) -> Splitter:
        """It finds copies by their terms, in the pass that the components need anyway."""
        self.scan(training)
        splitter = Splitter.of_counts(training.field(TEXT))
        splitter.note_copies()
        return replace(splitter, unfinished=training.unfinished)
