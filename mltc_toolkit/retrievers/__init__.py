"""Finds each document's candidate labels."""

from mltc_toolkit.registry import Register, hookimpl


@hookimpl
def register_retrievers(register: Register) -> None:
    from mltc_toolkit.retrievers import lexical, metadata, names, neighbours, proposals, subwords

    for retriever in (
        neighbours.ByTextNeighbours,
        neighbours.ByTitleNeighbours,
        names.ByName,
        names.ByNameNgrams,
        names.UnusedByName,
        subwords.BySubwords,
        subwords.UnusedBySubwords,
        metadata.ByMetadata,
        lexical.ByLexicalMix,
        proposals.Proposals,
    ):
        register(retriever)
