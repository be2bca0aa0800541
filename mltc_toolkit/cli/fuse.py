from pathlib import Path
from typing import Annotated, Literal

import typer

from mltc_toolkit.cli.common import Common, Output, ThesaurusFile
from mltc_toolkit.cli.runs import DevGold


def fuse(
    runs: Annotated[
        list[Path],
        typer.Argument(metavar="RUN...", help="TREC runs, or `predict`'s or Annif's suggestions."),
    ],
    method: Annotated[
        Literal["rrf", "sum", "learned"] | None,
        typer.Option(
            help="Add reciprocal ranks, add scores, or learn from dev runs.",
            show_default="learned with dev runs, else rrf",
        ),
    ] = None,
    weight: Annotated[
        list[float] | None,
        typer.Option(metavar="X", help="For `rrf` and `sum`: one for each run.", show_default="1"),
    ] = None,
    k: Annotated[
        int | None,
        typer.Option("--k", metavar="N", help="For `rrf`: added to each rank.", show_default="60"),
    ] = None,
    normalize: Annotated[
        Literal["minmax", "sum", "none"] | None,
        typer.Option(help="For `sum`: scaling within each document.", show_default="minmax"),
    ] = None,
    dev_run: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="RUN",
            help="A system's run on other labelled documents: one for each run, in their order.",
        ),
    ] = None,
    dev_gold: DevGold = None,
    measure: Annotated[
        str | None,
        typer.Option(
            "--measure",
            "-m",
            metavar="NAME",
            help="For `learned`: what it must improve on the dev runs.",
            show_default="nDCG@10",
        ),
    ] = None,
    thesaurus: ThesaurusFile = None,
    output: Output = None,
    *,
    common: Common,
) -> None:
    """Combine several systems' runs into one ranking.

    If `learned` does not beat the best run on the dev documents, the result is that run.
    """
    from mltc_toolkit.stages.fuse import fuse

    fuse(
        runs,
        method=method,
        weight=weight or None,
        k=k,
        normalize=normalize,
        dev_run=dev_run or None,
        dev_gold=dev_gold,
        measure=measure,
        thesaurus=thesaurus,
        output=output or "-",
        **common.shared(),
    )
