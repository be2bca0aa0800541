"""`mltc-toolkit rank`."""

from pathlib import Path
from typing import Annotated

import typer

from mltc_toolkit.cli.common import Common, Output
from mltc_toolkit.cli.train import LetorRows, RankLibJar


def rank(
    letor: LetorRows,
    model: Annotated[
        Path | None, typer.Option(metavar="RANKER", help="From `train`, RankLib or LightGBM.")
    ] = None,
    scores: Annotated[
        Path | None, typer.Option(metavar="FILE", help="One score a row, or RankLib's score file.")
    ] = None,
    feature: Annotated[
        str | None, typer.Option(metavar="ID|NAME", help="Rank by this feature alone.")
    ] = None,
    ranklib_jar: RankLibJar = None,
    output: Output = None,
    *,
    common: Common,
) -> None:
    """Rank the rows of a LETOR file, and write a TREC run."""
    from mltc_toolkit.stages.rank import rank

    rank(
        letor,
        model=model,
        scores=scores,
        feature=feature,
        ranklib_jar=ranklib_jar,
        output=output or "-",
        **common.shared(),
    )
