"""What resources, retrievers and features have in common, and the resource plugin kind."""

from typing import Any, ClassVar, Generic, TypeVar

from mltc_toolkit.core.component import Component, State
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.training.set import TrainingSet
from mltc_toolkit.training.texts import Annotator, Field


class Learner(Component):
    """A resource, a retriever or a feature: it may learn from labelled documents.

    `fit` or `load` is called once, on a new instance. `refit` and `update` are called on a
    shallow copy, so they replace its attributes and never write into them.
    """

    #: Whether it means nothing until some document has a label.
    needs_labels: ClassVar[bool] = True
    #: True if it makes a dense matrix of documents by labels, so that batches must be small.
    scores_all_labels: ClassVar[bool] = False

    def fields(self, training: TrainingSet) -> list[Field]:
        """The fields that it reads, so that one pass over the texts can count them all."""
        return []

    def annotators(self, training: TrainingSet) -> list[Annotator]:
        """What else that pass is to find. `training.annotation` then has each one's rows."""
        return []

    def fit(self, training: TrainingSet) -> None:
        """Learn from labelled documents. These are never the documents of a batch."""

    def refit(self, training: TrainingSet) -> None:
        """Take in the documents that a fold held out, which come last. By default, fit again."""
        self.fit(training)

    def update(self, training: TrainingSet) -> None:
        """Follow a change. Only the added documents have texts. By default, fit again."""
        self.fit(training)

    def summarise(self, training: TrainingSet, summary: TrainingSet) -> None:
        """For a shareable model: keep only what several documents have in common.

        It is called on a shallow copy. From then on it has `summary`, whose rows are empty.
        """
        if type(self).fit is not Learner.fit:
            raise MltcError(f"A shareable model cannot have '{self.name}', which keeps documents.")

    def save(self) -> State:
        return {}

    def load(self, state: State, training: TrainingSet) -> None:
        """Restore what `save` returned. By default, fit again."""
        self.fit(training)

    def requires(self) -> list[str]:
        """Other components that it uses, each as "kind/name"."""
        return []

    def resource_classes(self) -> dict[str, type["Resource"]]:
        """The resources that it declares with `Uses`, by the attribute that holds each."""
        members: dict[str, Any] = {}
        for ancestor in reversed(type(self).__mro__):
            members |= vars(ancestor)
        return {name: use.resource for name, use in members.items() if isinstance(use, Uses)}


class Resource(Learner):
    """An index or a model that several retrievers and features share."""


R = TypeVar("R", bound=Resource)


class Uses(Generic[R]):
    """Declares a resource in a class body: with `matcher = Uses(NameMatcher)`, `self.matcher` is
    the model's one instance of it, fitted before the component that declares it.
    """

    def __init__(self, resource: type[R]) -> None:
        self.resource = resource

    def __get__(self, component: object, owner: type) -> R:
        """`Components` sets an attribute that takes this one's place."""
        return self  # type: ignore[return-value]
