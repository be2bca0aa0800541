"""Evidence about (document, label) pairs, and its extraction."""

from mltc_toolkit.registry import Register, hookimpl


@hookimpl
def register_features(register: Register) -> None:
    from mltc_toolkit.features import linear, names, neighbours, priors, recency, retrieval, support

    for feature in (
        *(priors.Popularity, priors.Parents, priors.Children, priors.Depth, retrieval.LexicalMix),
        *(neighbours.TextNeighbours, neighbours.TitleNeighbours, linear.Linear, names.Names),
        *(support.Support, recency.Recency),
    ):
        register(feature)
