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
from mltc_toolkit.core.corpus import Corpus, Document, oldest_first, split_profiles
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
    from mltc_toolkit.core.labels import match_labels
    from mltc_toolkit.features.export import export
    from mltc_toolkit.features.extractor import EXTRACTION, Extractor
    from mltc_toolkit.formats import read_documents
    from mltc_toolkit.text.profiles import Profiles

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
        scaling=normalize,
        extra=[_run_feature(argument, settings) for argument in run_feature or []],
    )
    given = optional_thesaurus(thesaurus, settings)
    corpus, concepts = match_labels(
        list(read_documents(profiles or documents, settings, given)), given, settings
    )
    described: Corpus = corpus
    wanted: Iterable[Document]
    if profiles:
        wanted = read_documents(documents, settings, given)
    else:
        described, wanted = split_profiles(oldest_first(corpus))
        log.info("The oldest %d documents are the profiles.", len(described))
    extractor.fit(Profiles(described, concepts, settings))
    export(extractor, wanted, output, dialect, check_labels=bool(profiles and thesaurus))
    if not profiles and output and output.is_file():
        _write_qrels(wanted, Path(f"{output}.qrels"))
        _write_qrels(described, Path(f"{output}.profiles.qrels"))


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
