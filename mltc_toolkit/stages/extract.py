"""The `extract` stage."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Unpack, get_args, overload

import numpy as np

from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.labels import LabelMatching, match_labels
from mltc_toolkit.core.progress import log, tracked
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.evidence.extraction.export import Parts, collect, export, not_in
from mltc_toolkit.evidence.extraction.extractor import Extractor
from mltc_toolkit.evidence.extraction.normalization import Normalization
from mltc_toolkit.evidence.extraction.plan import EXTRACTION, Plan
from mltc_toolkit.evidence.feature import Feature
from mltc_toolkit.evidence.other_runs.feature import RunScore
from mltc_toolkit.evidence.other_runs.retriever import RunRetriever
from mltc_toolkit.evidence.retriever import Retriever
from mltc_toolkit.formats import Location
from mltc_toolkit.formats.files.protection import protecting_inputs
from mltc_toolkit.formats.runs.given import NamedRuns, RunLike, as_run, named_runs
from mltc_toolkit.formats.runs.trec import write_qrels
from mltc_toolkit.model.inputs import Concepts
from mltc_toolkit.stages import Shared, settings_for, with_options
from mltc_toolkit.stages.inputs import DocumentsLike, listed, optional_thesaurus, stream_documents
from mltc_toolkit.text.detection import resolve_auto
from mltc_toolkit.training.runs import checked_against, spelled_runs
from mltc_toolkit.training.set import TrainingSet
from mltc_toolkit.training.shards import ShardedCorpus
from mltc_toolkit.training.splitting import PROFILES_SHARE, by_date

#: What messages call the run that gives the candidates.
_CANDIDATES = "--candidates-from"


@overload
def extract(documents: DocumentsLike, *, output: None = None, **flags: Any) -> FeatureTable: ...
@overload
def extract(documents: DocumentsLike, *, output: Location, **flags: Any) -> None: ...


@protecting_inputs()  # type: ignore[misc]  # the overloads leave their flags to this signature
def extract(
    documents: DocumentsLike,
    *,
    profiles: DocumentsLike | None = None,
    thesaurus: Concepts | None = None,
    features: str | type[Feature] | Iterable[str | type[Feature]] = "paper",
    retrievers: str | type[Retriever] | Iterable[str | type[Retriever]] | None = None,
    candidates_from: RunLike | None = None,
    folds: int | None = None,
    candidates: int | Literal["all"] = 100,
    normalize: Normalization = "minmax",
    engine: Literal["native", "lucene"] | None = None,
    run_feature: NamedRuns | None = None,
    dialect: Literal["letor", "lightgbm"] = "letor",
    scheduler: str | None = None,
    output: Location | None = None,
    **shared: Unpack[Shared],
) -> FeatureTable | None:
    """Describe each document's candidate labels by a row of features.

    Args:
        documents: The documents to describe. Their own labels become the rows' grades.
        profiles: Other labelled documents, which describe the labels. Without them or `folds`,
            the oldest 70% of `documents` do that, and the rest are described.
        thesaurus: The labels' names and hierarchy.
        features: Features' names or classes, or the sets `paper`, `lean` and `strong`. A minus
            sign excludes, as in `"strong,-linear"`.
        retrievers: What finds the candidates. The default suits the features.
        candidates_from: Take the candidates from this run: alone, or beside the `retrievers`.
        folds: Describe all the documents, each of this many folds by the other folds.
        candidates: The most labels to describe for each document.
        normalize: How each feature is scaled within each document.
        engine: What computes the text matches. The default is `native`.
        run_feature: Runs whose scores become features, as `{name: run}`.
        dialect: The flavour of the `output`.
        scheduler: Where batches run: None for threads, "processes", or a Dask scheduler's address.
        output: Stream the rows to this LETOR file, and keep none of them in memory.
        **shared: `language`, `options`, `seed`, `jobs` and `strict`.

    Returns:
        The rows, with the seven significant digits that a file has, or None with an `output`.

    Examples:
        >>> extract("examples/documents.jsonl", features="lean", folds=3, candidates=10)
        <FeatureTable of 300 documents, 3,000 rows and 4 features>
    """
    _check(profiles, folds, candidates, normalize)
    shared = with_options(shared, {"retrieval.engine": engine})
    feature_names = _names(features, "feature")
    retriever_names = None if retrievers is None else _names(retrievers, "retriever")
    settings = settings_for(shared, EXTRACTION, scheduler)
    runs = named_runs(run_feature, settings)
    if candidates_from is not None:
        runs[_CANDIDATES] = found = as_run(candidates_from, settings)
        retriever_names = retriever_names or []
        candidates = int(found.sizes.max(initial=1)) if candidates == "all" else candidates

    def plan_for(settings: Settings, runs: Mapping[str, Run]) -> Plan:
        return Plan.of(
            feature_names,
            settings,
            retrievers=retriever_names,
            candidates=candidates,
            normalization=normalize,
            extra=[
                RunRetriever(run) if name == _CANDIDATES else RunScore(name, run)
                for name, run in runs.items()
            ],
            fills_up=candidates_from is None or retrievers is not None,
        )

    plan_for(settings, runs)  # refuses a wrong name before anything large is read

    given = optional_thesaurus(thesaurus, settings)
    labelled = documents if profiles is None else profiles
    corpus = ShardedCorpus.read(_with_text(stream_documents(labelled, settings, given)))
    settings, given = resolve_auto(settings, corpus, given)
    records, concepts = match_labels(corpus.records, given, settings)
    corpus = replace(corpus, records=records)
    plan = plan_for(settings, spelled_runs(runs, concepts))
    training = TrainingSet.of(corpus, concepts, settings)

    def holding_out(rows: np.ndarray) -> tuple[Extractor, Iterable[Document]]:
        return Extractor.fit(plan, training.without(rows)), map(corpus.__getitem__, rows)

    gold: dict[str, Corpus] = {}
    parts: Parts
    if folds:
        split = plan.splitter(training).folds(folds, settings.seed)
        parts = (holding_out(fold.hidden) for fold in tracked(split, "Folds", len(split)))
        gold["qrels"] = records
    elif profiles is not None:
        wanted = _with_text(stream_documents(documents, settings, given))
        if given is not None:
            wanted = LabelMatching.create(settings).respell(wanted, concepts)
        parts = [(Extractor.fit(plan, training), not_in(corpus, wanted))]
    else:
        older, newer = plan.splitter(training).cut(by_date(corpus), PROFILES_SHARE)
        log.info("The oldest %d documents are the profiles.", len(older))
        parts = [holding_out(newer)]
        gold["qrels"] = [records[row] for row in newer]
        gold["profiles.qrels"] = [records[row] for row in older]

    parts = (
        (extractor, checked_against(runs, described, settings.strict))
        for extractor, described in parts
    )
    total = len(gold["qrels"]) if gold else None
    if output is None:
        return collect(plan, parts, total)
    export(plan, parts, output, dialect, total)
    if Path(output).is_file():
        for extension, labelled_documents in gold.items():
            write_qrels(Run.from_documents(labelled_documents), f"{output}.{extension}")
            log.info("Wrote the gold labels to %s.%s.", output, extension)
    return None


def _check(profiles: object, folds: int | None, candidates: int | str, normalize: str) -> None:
    if folds is not None and folds < 2:
        raise MltcError(f"--folds takes a whole number from 2, not {folds}.")
    if folds and profiles is not None:
        raise MltcError("With --folds, DOCS are their own profiles. Leave out --profiles.")
    if candidates != "all" and (isinstance(candidates, str | float) or candidates < 1):
        raise MltcError(f"--candidates takes a whole number from 1, or all, not {candidates!r}.")
    if normalize not in get_args(Normalization):
        raise MltcError(f"--normalize takes minmax, sum or none, not '{normalize}'.")


def _names(given: Any, kind: str) -> list[str]:
    """A number stands for one of the paper's features."""
    return [
        str(each) if isinstance(each, int) else registry.name_of(each, kind)
        for each in listed(given)
    ]


def _with_text(documents: Iterable[Document]) -> Iterator[Document]:
    for document in documents:
        if document.features is not None:
            raise MltcError(
                "extract needs text, and these documents are ready-made features. "
                "`fit --method br` and `experiment f1` take them."
            )
        yield document
