"""What is learned once from the training set, for all the retrievers and features that use it."""

from mltc_toolkit.registry import Register, hookimpl


@hookimpl
def register_resources(register: Register) -> None:
    from mltc_toolkit.resources import (
        lexical,
        linear,
        metadata,
        name_ngrams,
        name_score,
        names,
        neighbours,
        subwords,
    )

    for resource in (
        neighbours.TextNeighbours,
        neighbours.TitleNeighbours,
        names.NameMatcher,
        name_ngrams.NameNgrams,
        name_score.NameScore,
        linear.LabelSvms,
        subwords.SubwordEmbeddings,
        metadata.MetadataCounts,
        lexical.LexicalMix,
    ):
        register(resource)
