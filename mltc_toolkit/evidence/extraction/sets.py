"""Features and retrievers by name: the registered ones, the sets, and the scorers' crossings."""

from collections.abc import Collection, Iterable
from itertools import chain, product

from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.evidence.feature import Feature
from mltc_toolkit.evidence.lexical.feature import TextMatch
from mltc_toolkit.text.representations import DocumentRepresentation, LabelRepresentation

#: The resource, feature and retriever of mltc-embeddings. They join any plan that names an encoder.
ENCODER = "encoder"
_PAPER_SCORERS = ("dirichlet", "jelinek-mercer", "bm25")
_PAPER_SIDES = tuple(product(("title", "text"), ("label-title", "label-text", "name", "ancestors")))
_PRIORS = ("popularity", "parents", "children", "depth")


def _crossings(scorers: Iterable[str]) -> tuple[str, ...]:
    return tuple(":".join((scorer, *sides)) for sides, scorer in product(_PAPER_SIDES, scorers))


FEATURE_SETS = {
    "paper": (*_crossings(_PAPER_SCORERS), *_PRIORS),
    "lean": ("bm25:text:label-title", "bm25:text:label-text", "bm25:text:name", "popularity"),
    "strong": (
        "neighbours-text",
        "neighbours-title",
        "linear",
        "subwords",
        "names",
        "name-ngrams",
        "heuristic",
        "support",
        "metadata",
        "recency",
    ),
}
_BY_NUMBER = {str(number): name for number, name in enumerate(FEATURE_SETS["paper"], 1)}
RETRIEVER_SETS = {
    "strong": (
        "neighbours-text",
        "neighbours-title",
        "names",
        "name-ngrams",
        "unused-names",
        "subwords",
        "unused-subwords",
        "metadata",
    ),
}


def expand_features(names: Iterable[str]) -> list[str]:
    """The single features that the names stand for and no `-name` excludes, without repeats."""
    names = list(_stripped(names))
    included = [member for name in names if name[0] != "-" for member in _members(name)]
    excluded = {member for name in names if name[0] == "-" for member in _members(name[1:])}
    for name in sorted(excluded.difference(included)):
        if name not in registry.components("feature"):
            raise MltcError(f"'-{name}' excludes nothing from the features '{','.join(names)}'.")
    return [name for name in dict.fromkeys(included) if name not in excluded]


def _members(name: str) -> Iterable[str]:
    """A name is a set, a scorer, one of the paper's feature numbers, or a single feature."""
    if name in FEATURE_SETS:
        return FEATURE_SETS[name]
    if name in registry.components("scorer") and name not in registry.components("feature"):
        return _crossings([name])
    return [_BY_NUMBER.get(name, name)]


def expand_retrievers(names: Iterable[str]) -> list[str]:
    members = (RETRIEVER_SETS.get(name, [name]) for name in _stripped(names))
    return list(dict.fromkeys(chain.from_iterable(members)))


def default_retrievers(resources: Collection[str]) -> list[str]:
    """Neighbours find better candidates, and without scoring every label, if they are at hand."""
    has_neighbours = any(name.startswith("neighbours-") for name in resources)
    return ["strong" if has_neighbours else "lexical-mix"]


def _stripped(names: Iterable[str]) -> Iterable[str]:
    return filter(None, map(str.strip, names))


def create_feature(name: str, settings: Settings) -> Feature:
    features = registry.components("feature")
    if registry.has("feature", name.partition("@")[0]):
        return registry.create("feature", name, settings)
    scorers = registry.components("scorer")
    documents = _representations(DocumentRepresentation)
    labels = _representations(LabelRepresentation)
    match name.split(":"):
        case [scorer, document, label] if (
            scorer in scorers and document in documents and label in labels
        ):
            return TextMatch(name, settings)
    raise MltcError(
        f"Unknown feature '{name}'. Known: the sets {', '.join(FEATURE_SETS)}; "
        f"{', '.join(features)}; and SCORER:DOCUMENT:LABEL, with a scorer of {', '.join(scorers)}, "
        f"a document side of {', '.join(documents)} and a label side of {', '.join(labels)}."
    )


def _representations(base: type) -> list[str]:
    registered = registry.components("representation")
    return [name for name, representation in registered.items() if issubclass(representation, base)]
