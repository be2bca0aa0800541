"""Evidence about (document, label) pairs, and its extraction."""

from mltc_toolkit.registry import Register, hookimpl


@hookimpl
def register_features(register: Register) -> None:
    from mltc_toolkit.features import priors
    from mltc_toolkit.features.retrieval import LexicalMix

    for feature in (priors.Popularity, priors.Parents, priors.Children, priors.Depth, LexicalMix):
        register(feature)
