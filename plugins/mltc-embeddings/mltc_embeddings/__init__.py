"""A feature and a retriever by sentence embeddings, for mltc-toolkit."""

from mltc_toolkit.plugin import Register, hookimpl


@hookimpl
def register_features(register: Register) -> None:
    from mltc_embeddings.feature import Embeddings

    register(Embeddings)


@hookimpl
def register_retrievers(register: Register) -> None:
    from mltc_embeddings.retriever import ByEmbeddings

    register(ByEmbeddings)
