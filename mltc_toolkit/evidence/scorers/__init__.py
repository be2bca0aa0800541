"""Retrieval models, and the engines that run them."""

from mltc_toolkit.core.registry import Register, hookimpl


@hookimpl
def register_scorers(register: Register) -> None:
    from mltc_toolkit.evidence.scorers.models import BM25, Dirichlet, JelinekMercer

    for scorer in (Dirichlet, JelinekMercer, BM25):
        register(scorer)
