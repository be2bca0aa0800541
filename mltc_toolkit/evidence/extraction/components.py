"""The resources, retrievers and features of one extractor, which learn and are stored together."""

import copy
from collections.abc import Iterable, Iterator
from typing import Self

from mltc_toolkit.core.component import State
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.evidence.extraction.sets import create_feature
from mltc_toolkit.evidence.feature import Feature
from mltc_toolkit.evidence.resource import Learner, Resource
from mltc_toolkit.evidence.retriever import Retriever


class Components:
    """New instances, each connected to the resources that it uses."""

    def __init__(
        self,
        settings: Settings,
        features: Iterable[str | Feature] = (),
        retrievers: Iterable[str | Retriever] = (),
    ) -> None:
        self.settings = settings
        self.resources: dict[str, Resource] = {}
        self.retrievers: dict[str, Retriever] = {}
        self.features: dict[str, Feature] = {}
        for feature in features:
            self._add_feature(feature)
        for retriever in retrievers:
            self._add_retriever(retriever)

    def __iter__(self) -> Iterator[Learner]:
        """Each component comes after those that it needs."""
        return (component for _, component in self.with_kinds())

    def with_kinds(self) -> Iterator[tuple[str, Learner]]:
        yield from (("resource", resource) for resource in self.resources.values())
        yield from (("retriever", retriever) for retriever in self.retrievers.values())
        yield from (("feature", feature) for feature in self.features.values())

    def copy(self) -> Self:
        """The copies share what was learned, which they replace and never change."""
        return self.only(self)

    def only(self, wanted: Self) -> Self:
        """Copies of those that have a namesake among the `wanted`."""
        copied = type(self)(self.settings)
        copied.resources = {name: copy.copy(self.resources[name]) for name in wanted.resources}
        copied.retrievers = {name: copy.copy(self.retrievers[name]) for name in wanted.retrievers}
        copied.features = {name: copy.copy(self.features[name]) for name in wanted.features}
        for component in copied:
            copied._connect(component)
        return copied

    def save(self) -> State:
        state: State = {"resources": {}, "retrievers": {}, "features": {}}
        for kind, component in self.with_kinds():
            state[f"{kind}s"][component.name] = component.save()
        return state

    def requires(self) -> list[str]:
        """Those of them that have a name in the registry, and what they need in turn."""
        needed = set()
        for kind, component in self.with_kinds():
            needed.update(component.requires())
            if registry.has(kind, component.name.partition("@")[0]):
                needed.add(f"{kind}/{component.name}")
        return sorted(needed)

    def _add_feature(self, given: str | Feature, readers: tuple[str, ...] = ()) -> None:
        name = given if isinstance(given, str) else given.name
        if name in readers:
            raise MltcError(f"Features read one another in a circle: {', '.join(readers)}.")
        if name in self.features:
            if isinstance(given, str):
                return
            raise MltcError(f"Two features are named '{name}'.")
        feature = (
            create_feature(name, self.settings) if isinstance(given, str) else copy.copy(given)
        )
        for read in feature.reads:
            self._add_feature(read, (*readers, name))
        self._connect(feature)
        self.features[name] = feature

    def _add_retriever(self, given: str | Retriever) -> None:
        if isinstance(given, str):
            retriever: Retriever = registry.create("retriever", given, self.settings)
        else:
            retriever = copy.copy(given)
        self._connect(retriever)
        self.retrievers[retriever.name] = retriever

    def _connect(self, component: Learner) -> None:
        """Give a component its resources. `NAME@ALIAS` gets its own resource of that name."""
        plain_name, _, component_alias = component.name.partition("@")
        for attribute, declared in component.resource_classes().items():
            alias = component_alias if declared.name == plain_name else ""
            name = f"{declared.name}@{alias}" if alias else declared.name
            if name not in self.resources:
                resource = declared.create(self.settings, alias)
                self._connect(resource)
                self.resources[name] = resource
            if not isinstance(self.resources[name], declared):
                raise MltcError(f"Two resources are named '{name}'. Rename one.")
            setattr(component, attribute, self.resources[name])
