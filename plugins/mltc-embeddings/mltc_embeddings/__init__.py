"""Sentence-embedding features for mltc-toolkit."""

from mltc_toolkit.plugin import Register, hookimpl


@hookimpl
def register_features(register: Register) -> None:
    from mltc_embeddings.feature import Embeddings

    register(Embeddings)
