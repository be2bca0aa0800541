from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from mltc_toolkit.cli.common import (
    Common,
    Documents,
    Output,
    Scheduler,
    ThesaurusFile,
    count_or_all,
    optional_thesaurus,
)
from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.errors import MltcError
from mltc_toolkit.files.output import check_not_input

if TYPE_CHECKING:
    from mltc_toolkit.features.base import Feature


def extract(
    documents: Documents,
    profiles: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="DOCS",
            help="Labelled documents that describe the labels. Repeatable.",
            show_default="the oldest 70% of DOCS",
        ),
    ] = None,
    thesaurus: ThesaurusFile = None,
    features: Annotated[
        str, typer.Option(metavar="NAME,...", help="Features, or the sets paper, lean and strong.")
    ] = "paper",
    retrievers: Annotated[
        str | None,
        typer.Option(
            metavar="NAME,...",
            help="What finds the candidates: retrievers, or the set strong.",
            show_default="strong with a feature that uses neighbours, else lexical-mix",
        ),
    ] = None,
    folds: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=2, help="Describe all of DOCS, each of N folds by the other folds."
        ),
    ] = None,
    candidates: Annotated[
        str, typer.Option(metavar="N|all", help="Labels to describe for each document.")
    ] = "100",
    normalize: Annotated[
        Literal["minmax", "sum", "none"], typer.Option(help="Scaling within each document.")
    ] = "minmax",
    engine: Annotated[
        Literal["native", "lucene"] | None,
        typer.Option(help="What computes the text matches.", show_default="native"),
    ] = None,
    run_feature: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=RUN", help="Add a TREC run's scores as a feature. Repeatable."),
    ] = None,
    dialect: Annotated[
        Literal["letor", "lightgbm"], typer.Option(help="The output's flavour.")
    ] = "letor",
    scheduler: Scheduler = None,
    output: Output = None,
    *,
    common: Common,
) -> None:
    """Write a LETOR row of features for each document and candidate label."""
    from mltc_toolkit.core.labels import LabelMatching, match_labels
    from mltc_toolkit.extraction.cross_fitting import cross_fit, splitter_for
    from mltc_toolkit.extraction.export import export, not_in
    from mltc_toolkit.extraction.extractor import EXTRACTION, Extractor
    from mltc_toolkit.formats import read_documents
    from mltc_toolkit.training.set import TrainingSet
    from mltc_toolkit.training.splitting import PROFILES_SHARE, by_date

    if folds and profiles:
        raise MltcError("With --folds, DOCS are their own profiles. Leave out --profiles.")
    if engine:
        common = common.with_option("retrieval.engine", engine)
    if output:
        check_not_input(
            output, [Path(run.partition("=")[2]) for run in run_feature or [] if "=" in run]
        )
    settings = common.settings(EXTRACTION, scheduler)
    extractor = Extractor(
        features.split(","),
        settings,
        candidates=count_or_all("--candidates", candidates),
        retrievers=None if retrievers is None else retrievers.split(","),
        normalization=normalize,
        extra=[_run_feature(argument, settings) for argument in run_feature or []],
    )
    given = optional_thesaurus(thesaurus, settings)
    corpus, concepts = match_labels(
        list(read_documents(profiles or documents, settings, given)), given, settings
    )
    training = TrainingSet.of(corpus, concepts, settings)
    if folds:
        split = splitter_for(extractor, training).folds(folds, settings.seed)
        parts = (
            [corpus[row] for row in own.hidden] for own in cross_fit(extractor, training, split)
        )
        export(extractor, parts, output, dialect, len(corpus))
        if output and output.is_file():
            _write_qrels(corpus, Path(f"{output}.qrels"))
    elif profiles:
        extractor.fit(training)
        wanted = read_documents(documents, settings, given)
        if thesaurus:
            wanted = LabelMatching.create(settings).respell(wanted, concepts)
        export(extractor, [not_in(corpus, wanted)], output, dialect)
    else:
        older, newer = splitter_for(extractor, training).cut(by_date(corpus), PROFILES_SHARE)
        log.info("The oldest %d documents are the profiles.", len(older))
        extractor.fit(training.hiding(newer))
        export(extractor, [[corpus[row] for row in newer]], output, dialect, len(newer))
        if output and output.is_file():
            _write_qrels((corpus[row] for row in newer), Path(f"{output}.qrels"))
            _write_qrels((corpus[row] for row in older), Path(f"{output}.profiles.qrels"))


def _run_feature(argument: str, settings: Settings) -> "Feature":
    from mltc_toolkit.features.run_score import RunScore
    from mltc_toolkit.files.opening import InputFile
    from mltc_toolkit.formats.runs.trec import read_run

    name, _, path = argument.partition("=")
    if not name or not path:
        raise MltcError(f"--run-feature takes NAME=RUN, not '{argument}'.")
    return RunScore(name, read_run(InputFile(path, settings)))


def _write_qrels(documents: Iterable[Document], path: Path) -> None:
    from mltc_toolkit.core.run import Run
    from mltc_toolkit.formats.runs.trec import write_qrels

    write_qrels(Run.from_documents(documents), path)
    log.info("Wrote the gold labels to %s.", path)
