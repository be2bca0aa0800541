"""Runs RankLib's own program on files, in a fresh JVM each time."""

import re
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from mltc_toolkit.core.errors import InputError, MltcError
from mltc_toolkit.core.progress import progress
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.formats.features.letor import write_letor
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.runs.row_scores import read_row_scores
from mltc_toolkit.learners.java.installation import ranklib_jar
from mltc_toolkit.learners.java.process import JavaProcess

#: A row of the table that RankLib prints as it trains.
_STEP = re.compile(r"(b\[)?\d+\]? ?\|")


def train_model(
    arguments: Sequence[object],
    fields: Mapping[str, object],
    table: FeatureTable,
    validation: FeatureTable | None,
) -> str:
    """The model's text. `fields` are RankLib's static settings, as "tree.LambdaMART.nTrees"."""
    with tempfile.TemporaryDirectory(prefix="mltc-ranklib-") as name:
        folder = Path(name)
        arguments = [*arguments, "-train", _write(table, folder / "train")]
        if validation is not None:
            # RankLib caches the ideal gain by qid, so the two files must share none.
            arguments += ["-validate", _write(validation, folder / "validation", len(table) + 1)]
        model = folder / "model"
        _run("Training in RankLib", [*arguments, "-save", model], fields, model)
        return model.read_text("ascii")


def score_rows(model: str, table: FeatureTable) -> np.ndarray:
    with tempfile.TemporaryDirectory(prefix="mltc-ranklib-") as name:
        folder = Path(name)
        (folder / "model").write_text(model, "utf-8")
        rows = _write(table, folder / "rows")
        scores = folder / "scores"
        arguments = ["-load", folder / "model", "-rank", rows, "-score", scores]
        _run("Ranking in RankLib", arguments, {}, scores)
        qids = list(map(str, (table.rows + 1).tolist()))
        try:
            return read_row_scores(InputFile(scores), qids)
        except InputError as error:
            raise MltcError(f"RankLib's scores are of no use: {error.cause}.") from error


def _write(table: FeatureTable, path: Path, first_qid: int = 1) -> Path:
    # A negative grade ends the JVM. Like the native rankers, take it as not relevant.
    write_letor(replace(table, grades=np.maximum(table.grades, 0)), path, first_qid=first_qid)
    return path


def _run(
    task: str, arguments: Sequence[object], fields: Mapping[str, object], result: Path
) -> None:
    with progress(task) as advance:

        def count_step(line: str) -> None:
            if _STEP.match(line):
                advance(1)

        with closing(JavaProcess("RankLib", ranklib_jar(), count_step)) as java:
            java.call(_main, list(map(str, arguments)), fields)
    if not result.is_file():
        raise MltcError(f"RankLib wrote no {result.name}. Its last words: {java.last_words()}")


def _main(arguments: list[str], fields: Mapping[str, object]) -> None:
    """Runs in the child. Options go in as fields: RankLib's -lr flag never reaches ListNet."""
    import jpype

    for path, value in fields.items():
        owner, _, field = path.rpartition(".")
        setattr(jpype.JClass(f"ciir.umass.edu.learning.{owner}"), field, value)
    jpype.JClass("ciir.umass.edu.eval.Evaluator").main(arguments)
