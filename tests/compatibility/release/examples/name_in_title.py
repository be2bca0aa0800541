"""A single-file plugin. Use it with `--plugin examples/name_in_title.py`."""

from mltc_toolkit.plugin import Batch, Feature, Register, hookimpl


class NameInTitle(Feature):
    """Whether the label's name stands in the document's title."""

    name = "name-in-title"

    def score(self, batch: Batch) -> list[bool]:
        names = batch.profiles.thesaurus.names
        titles = [document.title.casefold() for document in batch.documents]
        pairs = zip(batch.rows, batch.labels, strict=True)
        return [names[label].casefold() in titles[row] for row, label in pairs]


@hookimpl
def register_features(register: Register) -> None:
    register(NameInTitle)
