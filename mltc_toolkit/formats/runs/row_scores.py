"""An outside ranker's scores for the rows of a LETOR file."""

import math
from collections.abc import Sequence

import numpy as np

from mltc_toolkit.formats.files.opening import InputFile

_LAYOUT = "Give one score a line, or RankLib's QID POSITION SCORE"


def read_row_scores(file: InputFile, qids: Sequence[str]) -> np.ndarray:
    """A score for each of the rows that have these qids, in the rows' order."""
    scores: list[float] = []
    for number, line in file.lines():
        fields = line.split()
        if len(fields) not in (1, 3):
            raise file.error(number, f"has {len(fields)} fields", _LAYOUT)
        try:
            score = float(fields[-1])
        except ValueError:
            raise file.error(number, f"{fields[-1][:40]!r} is not a number", _LAYOUT) from None
        if not math.isfinite(score):
            raise file.error(number, f"the score is {fields[-1]}", "Scores must be finite")
        if len(fields) == 3 and len(scores) < len(qids) and fields[0] != qids[len(scores)]:
            cause = f"scores qid {fields[0]}, but that row has qid {qids[len(scores)]}"
            raise file.error(number, cause, "Score the same file that you rank")
        scores.append(score)
    if len(scores) != len(qids):
        cause = f"has {len(scores):,} scores for {len(qids):,} rows"
        raise file.error(None, cause, "Score the same file that you rank, and keep its order")
    return np.array(scores)
