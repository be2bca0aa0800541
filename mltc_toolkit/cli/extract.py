from pathlib import Path
from typing import Annotated, Literal

import typer

from mltc_toolkit.cli.common import (
    Common,
    Documents,
    Output,
    Scheduler,
    ThesaurusFile,
    count_or_all,
)
from mltc_toolkit.cli.runs import RunFeature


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
        str,
        typer.Option(
            metavar="NAME,...",
            help="Features, or the sets paper, lean and strong. A minus sign excludes.",
        ),
    ] = "paper",
    retrievers: Annotated[
        str | None,
        typer.Option(
            metavar="NAME,...",
            help="What finds the candidates: retrievers, or the set strong.",
            show_default="strong with a feature that uses neighbours, else lexical-mix",
        ),
    ] = None,
    candidates_from: Annotated[
        Path | None,
        typer.Option(
            metavar="RUN", help="Take the candidates from a run: alone, or beside --retrievers."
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
    run_feature: RunFeature = None,
    dialect: Annotated[
        Literal["letor", "lightgbm"], typer.Option(help="The output's flavour.")
    ] = "letor",
    scheduler: Scheduler = None,
    output: Output = None,
    *,
    common: Common,
) -> None:
    """Write a LETOR row of features for each document and candidate label."""
    from mltc_toolkit.stages.extract import extract

    extract(
        documents,
        profiles=profiles or None,
        thesaurus=thesaurus,
        features=features,
        retrievers=retrievers,
        candidates_from=candidates_from,
        folds=folds,
        candidates=count_or_all("--candidates", candidates),
        normalize=normalize,
        engine=engine,
        run_feature=run_feature,
        dialect=dialect,
        scheduler=scheduler,
        output=output or "-",
        **common.shared(),
    )
