from typing import Annotated

import typer

from mltc_toolkit.cli.common import Common, Output, ThesaurusFile
from mltc_toolkit.cli.policy import BackOff, Exclude, Max, MostSpecific, Only, Precision, SetMeasure
from mltc_toolkit.cli.runs import DevGold, DevRun, RunFile


def threshold(
    run: RunFile,
    method: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="`top`, `cutoff`, `dynamic`, `f1`, `precision`, or a plugin's.",
            show_default="that of --cutoff or --precision, what suits a dev run, else top",
        ),
    ] = None,
    measure: SetMeasure = None,
    k: Annotated[
        int | None,
        typer.Option("--k", metavar="N", help="For `top`: labels to keep.", show_default="5"),
    ] = None,
    cutoff: Annotated[
        float | None,
        typer.Option(
            metavar="X",
            help="For `cutoff`: the lowest score to keep.",
            show_default="learned from the dev run",
        ),
    ] = None,
    precision: Precision = None,
    confidence: Annotated[
        float | None,
        typer.Option(
            metavar="C", help="For `precision`: how sure it must be.", show_default="0.99"
        ),
    ] = None,
    back_off: BackOff = None,
    dev_run: DevRun = None,
    dev_gold: DevGold = None,
    thesaurus: ThesaurusFile = None,
    exclude: Exclude = None,
    only: Only = None,
    most_specific: MostSpecific = False,
    max: Max = None,
    output: Output = None,
    *,
    common: Common,
) -> None:
    """Turn each document's ranking into a set of labels.

    `dynamic`, `f1` and `precision` learn from a dev run, and so does `cutoff` without a value.
    """
    from mltc_toolkit.stages.threshold import threshold

    threshold(
        run,
        method=method,
        measure=measure,
        k=k,
        cutoff=cutoff,
        precision=precision,
        confidence=confidence,
        back_off=back_off,
        dev_run=dev_run,
        dev_gold=dev_gold,
        thesaurus=thesaurus,
        exclude=exclude,
        only=only,
        most_specific=most_specific,
        max=max,
        output=output or "-",
        **common.shared(),
    )
