from pathlib import Path
from typing import Annotated, Literal

import typer

from mltc_toolkit.cli.common import Common, Output, ThesaurusFile, count_or_all
from mltc_toolkit.cli.runs import DevGold, DevRun, RunFile


def propagate(
    run: RunFile,
    cooccurrence: Annotated[
        Path | None,
        typer.Option(
            metavar="GOLD|PAIRS",
            help="Which labels go together: labelled documents, qrels, or label pairs with counts.",
            show_default="the run's own top five",
        ),
    ] = None,
    alpha: Annotated[
        float | None,
        typer.Option(metavar="X", help="The weight of a label's own score.", show_default="0.7"),
    ] = None,
    iterations: Annotated[
        int | None, typer.Option(metavar="N", help="How often to pass scores on.", show_default="2")
    ] = None,
    depth: Annotated[
        str | None,
        typer.Option(
            metavar="N|all",
            help="How many of each document's best labels pass their score on.",
            show_default="10",
        ),
    ] = None,
    form: Annotated[
        Literal["normalized", "transposed", "row"] | None,
        typer.Option(help="How co-occurrence counts are divided.", show_default="normalized"),
    ] = None,
    dev_run: DevRun = None,
    dev_gold: DevGold = None,
    measure: Annotated[
        str, typer.Option("--measure", "-m", metavar="NAME", help="What tuning improves.")
    ] = "P@5",
    thesaurus: ThesaurusFile = None,
    output: Output = None,
    *,
    common: Common,
) -> None:
    """Rerank a run by passing scores between labels that are assigned together.

    With a dev run, the settings that you do not give are tuned on it. If none helps, the run
    stays as it is.
    """
    from mltc_toolkit.stages.propagate import propagate

    propagate(
        run,
        cooccurrence=cooccurrence,
        alpha=alpha,
        iterations=iterations,
        depth=None if depth is None else count_or_all("--depth", depth),
        form=form,
        dev_run=dev_run,
        dev_gold=dev_gold,
        measure=measure,
        thesaurus=thesaurus,
        output=output or "-",
        **common.shared(),
    )
