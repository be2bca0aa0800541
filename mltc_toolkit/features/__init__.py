"""Evidence about (document, label) pairs."""

from mltc_toolkit.registry import Register, hookimpl


@hookimpl
def register_features(register: Register) -> None:
    from mltc_toolkit.features import (
        heuristic,
        lexical,
        linear,
        metadata,
        names,
        neighbours,
        priors,
        recency,
        subwords,
        support,
    )

    for feature in (
        priors.Popularity,
        priors.Parents,
        priors.Children,
        priors.Depth,
        lexical.LexicalScore,
        neighbours.TextVotes,
        neighbours.TitleVotes,
        linear.Margin,
        subwords.SubwordCloseness,
        names.Names,
        names.NgramCoverage,
        heuristic.Heuristic,
        support.LabelSupport,
        recency.Recency,
        metadata.MetadataShare,
    ):
        register(feature)
