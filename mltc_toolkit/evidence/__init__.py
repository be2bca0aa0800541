"""Evidence about (document, label) pairs: a folder or a file for each signal."""

from mltc_toolkit.core.registry import Register, hookimpl


@hookimpl
def register_resources(register: Register) -> None:
    from mltc_toolkit.evidence.definitions.index import Definitions
    from mltc_toolkit.evidence.lemmas.matcher import LemmaMatcher
    from mltc_toolkit.evidence.lexical.mix import LexicalMix
    from mltc_toolkit.evidence.linear.svms import LabelSvms
    from mltc_toolkit.evidence.metadata.counts import MetadataCounts
    from mltc_toolkit.evidence.names.matcher import NameMatcher
    from mltc_toolkit.evidence.names.ngrams import NameNgrams
    from mltc_toolkit.evidence.names.score import NameScore
    from mltc_toolkit.evidence.neighbours.index import TextNeighbours, TitleNeighbours
    from mltc_toolkit.evidence.subwords.embeddings import SubwordEmbeddings

    for resource in (
        TextNeighbours,
        TitleNeighbours,
        NameMatcher,
        NameNgrams,
        NameScore,
        LabelSvms,
        SubwordEmbeddings,
        MetadataCounts,
        LexicalMix,
        Definitions,
        LemmaMatcher,
    ):
        register(resource)


@hookimpl
def register_retrievers(register: Register) -> None:
    from mltc_toolkit.evidence.definitions.retriever import ByDefinition
    from mltc_toolkit.evidence.lemmas.retriever import ByLemmas
    from mltc_toolkit.evidence.lexical.retriever import ByLexicalMix
    from mltc_toolkit.evidence.linear.retriever import ByMargin
    from mltc_toolkit.evidence.metadata.retriever import ByMetadata
    from mltc_toolkit.evidence.names.retriever import ByName, ByNameNgrams, UnusedByName
    from mltc_toolkit.evidence.neighbours.retriever import ByTextNeighbours, ByTitleNeighbours
    from mltc_toolkit.evidence.subwords.retriever import BySubwords, UnusedBySubwords

    for retriever in (
        ByTextNeighbours,
        ByTitleNeighbours,
        ByName,
        ByNameNgrams,
        UnusedByName,
        BySubwords,
        UnusedBySubwords,
        ByMetadata,
        ByLexicalMix,
        ByDefinition,
        ByLemmas,
        ByMargin,
    ):
        register(retriever)


@hookimpl
def register_features(register: Register) -> None:
    from mltc_toolkit.evidence.definitions.feature import DefinitionMatch
    from mltc_toolkit.evidence.heuristic import Heuristic
    from mltc_toolkit.evidence.lemmas.feature import LemmaMatches
    from mltc_toolkit.evidence.lexical.feature import LexicalScore
    from mltc_toolkit.evidence.linear.feature import Margin
    from mltc_toolkit.evidence.metadata.feature import MetadataShare
    from mltc_toolkit.evidence.names.feature import Names, NgramCoverage
    from mltc_toolkit.evidence.neighbours.feature import TextVotes, TitleVotes
    from mltc_toolkit.evidence.passages import NamesByPassage, SubwordsByPassage
    from mltc_toolkit.evidence.priors import Children, Depth, Parents, Popularity
    from mltc_toolkit.evidence.recency import Recency
    from mltc_toolkit.evidence.subwords.coherence import Coherence
    from mltc_toolkit.evidence.subwords.feature import SubwordCloseness
    from mltc_toolkit.evidence.subwords.usage import Usage
    from mltc_toolkit.evidence.subwords.words import WordCloseness
    from mltc_toolkit.evidence.support import LabelSupport

    for feature in (
        Popularity,
        Parents,
        Children,
        Depth,
        LexicalScore,
        TextVotes,
        TitleVotes,
        Margin,
        SubwordCloseness,
        WordCloseness,
        Coherence,
        Usage,
        Names,
        NgramCoverage,
        Heuristic,
        LabelSupport,
        Recency,
        MetadataShare,
        DefinitionMatch,
        LemmaMatches,
        NamesByPassage,
        SubwordsByPassage,
    ):
        register(feature)
