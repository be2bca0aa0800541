"""Turns the names that a user gives into the systems to compare."""

from collections.abc import Sequence
from dataclasses import dataclass

from mltc_toolkit.core.component import Component
from mltc_toolkit.core.display import summary_of
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.evidence.extraction.plan import EXTRACTION
from mltc_toolkit.experiments.ltr.bench import System, feature_plan
from mltc_toolkit.experiments.ltr.protocol import Protocol
from mltc_toolkit.model.fitted import option_scope


@dataclass(frozen=True)
class Choice:
    methods: Sequence[str]
    #: Rankers to try in the place of `ltr`'s own.
    rankers: Sequence[str]
    #: Features that join the paper's, in one more system.
    features: Sequence[str]
    #: The names of outside runs, each of which joins the features in a system of its own.
    runs: Sequence[str] = ()

    def scope(self) -> list[str | type[Component]]:
        """The components whose options apply. The study's own stand in for those of `ltr`."""
        methods = (name for name in self.methods if name not in ("ltr", "ltr-lean"))
        method_scopes = (part for name in methods for part in option_scope(name))
        return [Protocol, *EXTRACTION, "ranker", "threshold/dynamic", *method_scopes]

    def systems(self, settings: Settings) -> list[System]:
        """It creates each component once, so that a wrong name or option is refused early."""
        if "intercept" in settings.options.get("threshold/dynamic", {}):
            raise MltcError("The study varies dynamic.intercept. Leave that option out.")
        if (self.features or self.runs) and "ltr" not in self.methods:
            flag = "--features" if self.features else "--run-feature"
            raise MltcError(f"{flag} adds to the features of ltr, so --methods must name ltr.")
        ranker = Protocol.create(settings).ranker
        systems = []
        for name in self.methods:
            if name == "ltr":
                systems += self._variants(ranker)
            elif name == "ltr-lean":
                systems.append(System(name, "ltr on four of its features.", ranker, lean=True))
            else:
                method = registry.create("method", name, settings)
                systems.append(System(name, summary_of(method)))
        names = [system.name for system in systems]
        if not names:
            raise MltcError("--methods names no method.")
        for system in systems:
            if names.count(system.name) > 1:
                raise MltcError(f"Two systems would be named '{system.name}'. Leave one out.")
            if system.ranker:
                registry.create("ranker", system.ranker, settings)
        feature_plan(self.features, settings)
        registry.create("threshold", "dynamic", settings)
        return systems

    def _variants(self, ranker: str) -> list[System]:
        systems = [System("ltr", f"The ranker {ranker} on the paper's 28 features.", ranker)]
        for other in self.rankers:
            if other != ranker:
                systems.append(System(f"ltr-{other}", f"ltr with the ranker {other}.", other))
        if "jex" in self.methods:
            description = "ltr, with the score of our JEX reimplementation as one more feature."
            systems.append(System("ltr+jex", description, ranker, with_jex=True))
        for name in self.runs:
            description = f"ltr, with the score in the run '{name}' as one more feature."
            systems.append(System(f"ltr+{name}", description, ranker, run_feature=name))
        if self.features:
            description = f"ltr, with {', '.join(self.features)} added to its features."
            systems.append(System("ltr+features", description, ranker, tuple(self.features)))
        return systems
