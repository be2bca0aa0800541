"""The `train` stage."""

from collections.abc import Iterable
from typing import Unpack

from mltc_toolkit.core.progress import log
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.formats import Location
from mltc_toolkit.formats.features.letor import Letor, LetorFile
from mltc_toolkit.formats.files.protection import protecting_inputs
from mltc_toolkit.learners.java.installation import ranklib_jar as find_ranklib
from mltc_toolkit.learners.java.installation import using_ranklib_jar
from mltc_toolkit.learners.rankers.base import Ranker
from mltc_toolkit.learners.rankers.ranklib import RankLib
from mltc_toolkit.learners.rankers.trained import TrainedRanker, conformed
from mltc_toolkit.stages import Shared, settings_for
from mltc_toolkit.stages.inputs import TableLike, as_rows, listed
from mltc_toolkit.stages.selection import select_features


@protecting_inputs()
def train(
    letor: TableLike,
    *,
    ranker: str | type[Ranker] = "adarank",
    features: str | Iterable[str | int] | None = None,
    validation: TableLike | None = None,
    ranklib_jar: Location | None = None,
    output: Location | None = None,
    **shared: Unpack[Shared],
) -> TrainedRanker:
    """Train a ranker on rows of features.

    Args:
        letor: The rows, with their grades.
        ranker: `adarank`, `svmrank`, `lambdamart`, `gbdt`, `gbdt-mlp`, `ranklib:NAME`, a plugin's
            name or a `Ranker` class.
        features: Train on these features only: ids, ranges, names, sets and patterns, as in
            `"1-12,-7"` or `["strong", "-names"]`. A minus sign excludes. The ranker still takes
            whole rows.
        validation: Keep the model that does best on these rows.
        ranklib_jar: RankLib's jar, in place of the one that is installed.
        output: Also save the ranker to this file.
        **shared: `language`, `options`, `seed`, `jobs` and `strict`.

    Returns:
        The ranker, for `rank`.

    Examples:
        >>> from mltc_toolkit import FeatureTable
        >>> table = FeatureTable.from_arrays([[0, 1], [1, 0]], ["d", "d"], ["a", "b"], [1, 0])
        >>> list(train(table).weights)
        ['2']
    """
    name = registry.name_of(ranker, "ranker")
    kind = registry.get("ranker", name)
    settings = settings_for(shared, [f"ranker/{name}", *kind.uses, Letor])
    with using_ranklib_jar(ranklib_jar):
        if issubclass(kind, RankLib):
            find_ranklib()  # if it is missing, this says so before any rows are read
        learner = registry.create("ranker", name, settings)
        rows = _graded(letor, settings, "the training rows")
        table = rows.table
        held_out = None
        if validation is not None:
            validation_rows = _graded(validation, settings, "the validation rows")
            held_out = conformed(validation_rows, table.feature_names)
        if features is not None:
            selected = select_features(rows, map(str, listed(features)))
            table = table.select(selected)
            held_out = None if held_out is None else held_out.select(selected)
        learner.train(table, held_out)

    trained = TrainedRanker.of(learner, rows, table.feature_names)
    if output is not None:
        trained.save(output)
    log.info("Trained %s on %s.", name, table.summary())
    if trained.weights == {}:
        hint = ", or lower --option min-leaf-rows" if hasattr(learner, "min_leaf_rows") else ""
        log.warning("The ranker uses no feature, so all labels tie. Give it more rows%s.", hint)
    return trained


def _graded(letor: TableLike, settings: Settings, role: str) -> LetorFile:
    rows = as_rows(letor, settings, role)
    rows.check_graded()
    return rows
