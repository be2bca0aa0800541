"""The resources, retrievers and features of one extractor, which learn and are stored together."""

import copy
from collections.abc import Iterator, Sequence
from typing import Self

from mltc_toolkit.core.component import State
from mltc_toolkit.core.corpus import Corpus
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.progress import progress
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.evidence.extraction.sets import create_feature
from mltc_toolkit.evidence.feature import Feature
from mltc_toolkit.evidence.resource import Learner, Resource, ResourceUser
from mltc_toolkit.evidence.retriever import Retriever
from mltc_toolkit.training.index import TEXT
from mltc_toolkit.training.profiles import Profiles
from mltc_toolkit.training.set import Change, TrainingSet


class Components:
    """Each mapping is in an order in which a component comes after those that it needs."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.resources: dict[str, Resource] = {}
        self.retrievers: dict[str, Retriever] = {}
        self.features: dict[str, Feature] = {}

    def add_feature(self, feature: str | Feature, readers: tuple[str, ...] = ()) -> None:
        name = feature if isinstance(feature, str) else feature.name
        if name in readers:
            raise MltcError(f"Features read one another in a circle: {', '.join(readers)}.")
        if name in self.features and not isinstance(feature, str):
            raise MltcError(f"Two features are named '{name}'.")
        if name not in self.features:
            made = create_feature(name, self.settings) if isinstance(feature, str) else feature
            for read in made.reads:
                self.add_feature(read, (*readers, name))
            self._connect(made)
            self.features[name] = made

    def add_retriever(self, retriever: str | Retriever) -> None:
        if isinstance(retriever, str):
            made: Retriever = registry.create("retriever", retriever, self.settings)
        else:
            made = retriever
        self._connect(made)
        self.retrievers[made.name] = made

    def scan(self, training: TrainingSet) -> None:
        """Read the texts once, for all the resources."""
        resources = self.resources.values()
        fields = [TEXT, *(field for resource in resources for field in resource.fields(training))]
        annotators = {k: own for r in resources for k, own in r.annotators(training).items()}
        training.index.scan(fields, annotators)

    def observe(self, unlabelled: Corpus, training: TrainingSet) -> None:
        for resource in self.resources.values() if unlabelled else ():
            resource.observe(unlabelled, training)

    def fit(self, profiles: Profiles) -> None:
        self.scan(profiles.training)
        for name, resource in self.resources.items():
            with progress(f"Learning '{name}'"):
                resource.fit(profiles.training)
        for learner in self._learners():
            learner.fit(profiles)

    def refit(self, profiles: Profiles) -> None:
        for name, resource in self.resources.items():
            with progress(f"Learning '{name}' from the held-out documents too"):
                resource.refit(profiles.training)
        for learner in self._learners():
            learner.fit(profiles)

    def update(self, profiles: Profiles, change: Change) -> None:
        for resource in self.resources.values():
            resource.update(profiles.training, change)
        for learner in self._learners():
            learner.update(profiles)

    def copy(self) -> Self:
        """It shares what was learned, which an update replaces and never changes."""
        copied = type(self)(self.settings)
        copied.resources = {name: copy.copy(own) for name, own in self.resources.items()}
        copied.retrievers = {name: copy.copy(own) for name, own in self.retrievers.items()}
        copied.features = {name: copy.copy(own) for name, own in self.features.items()}
        for component in (*copied.resources.values(), *copied._learners()):
            copied._connect(component)
        return copied

    def save(self) -> State:
        return {
            "resources": {name: own.save() for name, own in self.resources.items()},
            "retrievers": {name: own.save() for name, own in self.retrievers.items()},
            "features": {name: own.save() for name, own in self.features.items()},
        }

    def load(self, state: State, profiles: Profiles) -> None:
        for name, resource in self.resources.items():
            resource.load(state["resources"][name], profiles.training)
        for name, retriever in self.retrievers.items():
            retriever.load(state["retrievers"][name], profiles)
        for name, feature in self.features.items():
            feature.load(state["features"][name], profiles)

    def requires(self) -> list[str]:
        """Those of them that have a name in the registry, and what they need in turn."""
        kinds: dict[str, Sequence[Resource | Learner]] = {
            "resource": list(self.resources.values()),
            "retriever": list(self.retrievers.values()),
            "feature": list(self.features.values()),
        }
        needed = set()
        for kind, components in kinds.items():
            for component in components:
                needed |= {*component.requires()}
                if _is_registered(kind, component):
                    needed.add(f"{kind}/{component.name}")
        return sorted(needed)

    def _learners(self) -> Iterator[Learner]:
        yield from self.retrievers.values()
        yield from self.features.values()

    def _connect(self, component: ResourceUser) -> None:
        """Give a component its resources. `NAME@ALIAS` gets its own resource of that name."""
        plain, _, alias = component.name.partition("@")
        for attribute, declared in component.resource_classes().items():
            own_alias = alias if declared.name == plain else ""
            name = f"{declared.name}@{own_alias}" if own_alias else declared.name
            if name not in self.resources:
                resource = declared.create(self.settings, own_alias)
                self._connect(resource)
                self.resources[name] = resource
            if not isinstance(self.resources[name], declared):
                raise MltcError(f"Two resources are named '{name}'. Rename one.")
            setattr(component, attribute, self.resources[name])
        if isinstance(component, Feature):
            component.inputs = {read: self.features[read] for read in component.reads}


def _is_registered(kind: str, component: ResourceUser) -> bool:
    return registry.has(kind, component.name.partition("@")[0])
