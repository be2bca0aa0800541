"""Shows the scores that `fit` measured."""

from collections.abc import Mapping

from mltc_toolkit.cli.terminal import print_table


def by_documents(scores: Mapping[str, float]) -> dict[str, dict[str, float]]:
    """The scores under `newest`, if the documents had dates, and under `random`."""
    from mltc_toolkit.model.methods.base import NEWEST

    groups: dict[str, dict[str, float]] = {}
    for name, value in scores.items():
        documents = "newest" if name.startswith(NEWEST) else "random"
        groups.setdefault(documents, {})[name.removeprefix(NEWEST)] = value
    return groups


def print_scores(scores: Mapping[str, float]) -> None:
    if groups := by_documents(scores):
        rows = [[documents, *values.values()] for documents, values in groups.items()]
        print_table(["Documents", *groups["random"]], rows, title="On held-out training documents")
