"""The files that stages pass on, for Python callers."""

from collections.abc import Mapping
from typing import Any, Literal

from mltc_toolkit.core.run import Run
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.formats import Location
from mltc_toolkit.formats.features import letor
from mltc_toolkit.formats.runs import trec
from mltc_toolkit.stages import settings_for
from mltc_toolkit.stages.inputs import RunLike, TableLike, as_rows, as_run


def read_run(path: Location, *, options: Mapping[str, Any] | None = None) -> Run:
    """Read any system's run.

    Args:
        path: A TREC run, what `predict` wrote as JSON Lines or a table, or Annif's suggestions.
        options: The readers' options, such as `{"input.encoding": "cp1250"}`.
    """
    return as_run(path, settings_for({"options": options}))


def write_run(run: RunLike, path: Location, *, tag: str | None = None) -> None:
    """Write a TREC run, whole or not at all.

    Args:
        run: The scored labels.
        path: The file. A name that ends in `.gz` is compressed, and `-` is standard output.
        tag: The last field of each line. The default is the one that the stage's command writes.
    """
    run = as_run(run, Settings())
    trec.write_run(run, path, tag or run.tag)


def read_letor(
    path: Location, *, options: Mapping[str, Any] | None = None, strict: bool = False
) -> FeatureTable:
    """Read a LETOR or SVMlight file, or one in LightGBM's dialect.

    Args:
        path: The rows. Without a side file beside them, the features are named by their ids.
        options: The readers' options, such as `{"letor.first-feature": 0}`.
        strict: Refuse a qid that returns after other rows.
    """
    settings = settings_for({"options": options, "strict": strict}, [letor.Letor])
    return as_rows(path, settings).table


def write_letor(
    table: TableLike, path: Location, *, dialect: Literal["letor", "lightgbm"] = "letor"
) -> None:
    """Write rows of features and their side files, whole or not at all.

    Args:
        table: The rows. Their values are written with seven significant digits.
        path: The file. A name that ends in `.gz` is compressed, and `-` is standard output.
        dialect: LightGBM's has no qids and no comments.
    """
    table = as_rows(table, Settings()).table
    letor.write_letor(table, path, table.provenance, dialect)
