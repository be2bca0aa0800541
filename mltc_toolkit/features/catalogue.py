"""Features by name: the registered ones, the named sets, and every scorer's crossings."""

from collections.abc import Iterable
from itertools import product

from mltc_toolkit.core.settings import Settings
from mltc_toolkit.errors import MltcError
from mltc_toolkit.features.base import Feature
from mltc_toolkit.features.retrieval import TextMatch
from mltc_toolkit.registry import registry
from mltc_toolkit.text.representations import DocumentRepresentation, LabelRepresentation

_PAPER_SCORERS = ("dirichlet", "jelinek-mercer", "bm25")
_PAPER_SIDES = tuple(product(("title", "text"), ("label-title", "label-text", "name", "ancestors")))
_PRIORS = ("popularity", "parents", "children", "depth")


def _crossings(scorers: Iterable[str]) -> tuple[str, ...]:
    return tuple(":".join((scorer, *sides)) for sides, scorer in product(_PAPER_SIDES, scorers))


SETS = {
    "paper": (*_crossings(_PAPER_SCORERS), *_PRIORS),
    "lean": ("bm25:text:label-title", "bm25:text:label-text", "bm25:text:name", "popularity"),
    "strong": (
        *("neighbours-text", "neighbours-title", "linear", "names", "support", "recency"),
        "popularity",
    ),
}


def expand(names: Iterable[str]) -> list[str]:
    """Sets, scorers and the paper's feature numbers as single features, without repeats."""
    numbered = {str(number): name for number, name in enumerate(SETS["paper"], 1)}
    expanded: list[str] = []
    for name in names:
        if name in SETS:
            expanded += SETS[name]
        elif name in registry.components("scorer") and name not in registry.components("feature"):
            expanded += _crossings([name])
        else:
            expanded.append(numbered.get(name, name))
    return list(dict.fromkeys(expanded))


def create_feature(name: str, settings: Settings) -> Feature:
    features = registry.components("feature")
    if name in features:
        return registry.create("feature", name, settings)
    scorers = registry.components("scorer")
    documents, labels = (
        [
            side
            for side, shown in registry.components("representation").items()
            if issubclass(shown, base)
        ]
        for base in (DocumentRepresentation, LabelRepresentation)
    )
    match name.split(":"):
        case [scorer, document, label] if (
            scorer in scorers and document in documents and label in labels
        ):
            return TextMatch(name, settings)
    raise MltcError(
        f"Unknown feature '{name}'. Known: the sets {', '.join(SETS)}; {', '.join(features)}; "
        f"and SCORER:DOCUMENT:LABEL, with a scorer of {', '.join(scorers)}, a document side of "
        f"{', '.join(documents)} and a label side of {', '.join(labels)}."
    )
