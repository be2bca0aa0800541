"""`mltc-toolkit rank`."""

from pathlib import Path
from typing import Annotated

import typer

from mltc_toolkit.cli.common import Common, Output
from mltc_toolkit.cli.train import LetorRows, RankLibJar
from mltc_toolkit.errors import MltcError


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
    from mltc_toolkit.files.opening import InputFile
    from mltc_toolkit.formats.features.letor import Letor, LetorFile
    from mltc_toolkit.formats.runs.row_scores import read_row_scores
    from mltc_toolkit.formats.runs.trec import write_run
    from mltc_toolkit.java.installation import using_ranklib_jar
    from mltc_toolkit.rankers.saved import SavedRanker

    if [model, scores, feature].count(None) != 2:
        raise MltcError("Give exactly one of --model, --scores and --feature.")
    settings = common.settings([Letor])
    saved = SavedRanker.load(InputFile(model, settings), settings) if model else None
    rows = LetorFile.read(InputFile(letor, settings), settings)
    if saved:
        with using_ranklib_jar(ranklib_jar):
            values, tag = saved.score(rows), saved.ranker.name
    elif scores:
        values = read_row_scores(InputFile(scores, settings), rows.qids)[rows.places]
        tag = "scores"
    else:
        values, tag = rows.feature(str(feature)), f"feature-{feature}"
    write_run(rows.to_run(values), output, tag=tag)
