"""The resource plugin kind, and what retrievers and features have in common."""

from collections.abc import Hashable, Mapping
from typing import Any, ClassVar, Generic, TypeVar

from mltc_toolkit.core.component import Component, State
from mltc_toolkit.core.corpus import Corpus
from mltc_toolkit.training.index import Annotator, Field
from mltc_toolkit.training.profiles import Profiles
from mltc_toolkit.training.set import Change, TrainingSet


class ResourceUser(Component):
    """A resource, retriever or feature."""

    def resource_classes(self) -> dict[str, type["Resource"]]:
        """The resources that it declares with `Uses`, by the attribute that holds each."""
        members: dict[str, Any] = {}
        for ancestor in reversed(type(self).__mro__):
            members |= vars(ancestor)
        return {name: own.resource for name, own in members.items() if isinstance(own, Uses)}

    def requires(self) -> list[str]:
        """Other components that it uses, each as "kind/name"."""
        return []


class Resource(ResourceUser):
    """An index or a model that several retrievers and features share.

    Its methods replace its attributes and never write into them, since an earlier state may
    still be in use.
    """

    def fields(self, training: TrainingSet) -> list[Field]:
        """The fields that it reads, so that one pass over the texts can count them all."""
        return []

    def annotators(self, training: TrainingSet) -> Mapping[Hashable, Annotator]:
        """What else that pass is to find, by its key in `training.index.annotation`."""
        return {}

    def observe(self, documents: Corpus, training: TrainingSet) -> None:
        """Take note of documents that nobody has labelled yet. `fit` or `update` follows."""

    def fit(self, training: TrainingSet) -> None:
        """Learn afresh from the visible rows."""
        raise NotImplementedError

    def refit(self, training: TrainingSet) -> None:
        """The rows that the last `fit` could not see are visible now. By default, fit again."""
        self.fit(training)

    def update(self, training: TrainingSet, change: Change) -> None:
        """Follow a change. Only the added documents have texts. By default, fit again."""
        self.fit(training)

    def save(self) -> State:
        return {}

    def load(self, state: State, training: TrainingSet) -> None:
        """Restore what `save` returned. By default, fit again."""
        self.fit(training)


R = TypeVar("R", bound=Resource)


class Uses(Generic[R]):
    """Declares a resource in a class body: with `matcher = Uses(NameMatcher)`, `self.matcher` is
    the model's one instance of it, fitted before the component that declares it.
    """

    def __init__(self, resource: type[R]) -> None:
        self.resource = resource

    def __get__(self, component: object, owner: type) -> R:
        """The extractor sets an attribute that takes this one's place."""
        return self  # type: ignore[return-value]


class Learner(ResourceUser):
    """A retriever or a feature: it may learn from labelled documents, and keep what it learned."""

    #: True if it makes a dense matrix of documents by labels, so that batches must be small.
    scores_all_labels: ClassVar[bool] = False

    def fit(self, profiles: Profiles) -> None:
        """Learn afresh from labelled documents. These are never the documents of a batch."""

    def update(self, profiles: Profiles) -> None:
        """Follow a change of the documents or the thesaurus. By default, fit again."""
        self.fit(profiles)

    def save(self) -> State:
        return {}

    def load(self, state: State, profiles: Profiles) -> None:
        """Restore what `save` returned. By default, fit again."""
        self.fit(profiles)
