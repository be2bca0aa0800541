"""The threshold plugin kind."""

from mltc_toolkit.core.component import Component, State
from mltc_toolkit.core.run import Run


class Threshold(Component):
    """Turns each document's ranking into a set of labels."""

    #: Whether `fit` must see a run with known labels first.
    learns: bool = False

    def fit(self, run: Run, gold: Run) -> None:
        """Learn from the same system's run on documents that the system was not trained on."""

    def apply(self, run: Run) -> Run:
        """The chosen labels of every document."""
        raise NotImplementedError

    def save(self) -> State:
        return {}

    def load(self, state: State) -> None:
        """Restore what `save` returned."""
