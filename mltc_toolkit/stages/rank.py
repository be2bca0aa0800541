"""The `rank` stage."""

from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.pairs import Pairs
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.formats import Location
from mltc_toolkit.formats.features.letor import Letor, LetorFile
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.protection import protecting_inputs
from mltc_toolkit.formats.runs.row_scores import read_row_scores
from mltc_toolkit.formats.runs.trec import write_run
from mltc_toolkit.learners.java.installation import using_ranklib_jar
from mltc_toolkit.learners.rankers.trained import TrainedRanker
from mltc_toolkit.stages import Shared, settings_for
from mltc_toolkit.stages.inputs import TableLike, as_rows, is_path


@protecting_inputs()
def rank(
    letor: TableLike,
    *,
    model: TrainedRanker | Location | None = None,
    scores: ArrayLike | Location | None = None,
    feature: str | int | None = None,
    ranklib_jar: Location | None = None,
    output: Location | None = None,
    **shared: Unpack[Shared],
) -> Run:
    """Rank each document's candidate labels, by exactly one of `model`, `scores` and `feature`.

    Args:
        letor: The rows of features.
        model: What `train` returned or saved, or a file that RankLib or LightGBM saved.
        scores: Any program's score for each row, as an array or a file.
        feature: The name or id of a feature to rank by alone.
        ranklib_jar: RankLib's jar, in place of the one that is installed.
        output: Also write the result to this TREC run file.
        **shared: `language`, `options`, `seed`, `jobs` and `strict`.

    Returns:
        Every row's label, with its score.

    Examples:
        >>> from mltc_toolkit import FeatureTable
        >>> table = FeatureTable.from_arrays([[0, 1], [1, 0]], ["d", "d"], ["a", "b"])
        >>> rank(table, scores=[0.25, 0.75]).to_dict()
        {'d': {'b': 0.75, 'a': 0.25}}
    """
    if sum(given is not None for given in (model, scores, feature)) != 1:
        raise MltcError("Give exactly one of --model, --scores and --feature.")
    settings = settings_for(shared, [Letor])
    trained = TrainedRanker.load(InputFile(model, settings), settings) if is_path(model) else model
    rows = as_rows(letor, settings)
    if isinstance(trained, TrainedRanker):
        with using_ranklib_jar(ranklib_jar):
            values = trained.score(rows)
        tag = trained.ranker.name
    elif scores is not None:
        values = _row_scores(scores, rows, settings)[rows.places]
        tag = "scores"
    elif feature is not None:
        values = rows.feature(str(feature))
        tag = f"feature-{feature}"
    else:
        raise MltcError("A model comes from train(), or is a path. Give another model's scores=.")
    run = rows.to_run(values).tagged(tag)
    if output is not None:
        write_run(run, output, tag)
    return run


def _row_scores(scores: ArrayLike | Location, rows: LetorFile, settings: Settings) -> np.ndarray:
    """In the order of the file's rows."""
    if is_path(scores):
        return read_row_scores(InputFile(scores, settings), rows.qids)
    table = rows.table
    order = np.argsort(rows.places)
    pairs = Pairs(table.document_ids, table.label_ids, table.rows[order], table.labels[order])
    return pairs.numbers(scores, "scores", np.float64)
