"""Chooses the penalty and the number of rounds on held-out documents, then learns from all."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mltc_toolkit.core.progress import progress
from mltc_toolkit.learners.solvers.elastic_net import Penalty
from mltc_toolkit.learners.solvers.isotonic import Isotonic
from mltc_toolkit.model.methods.label_sets.decoding import Decoded, Decoder, calibrate
from mltc_toolkit.model.methods.label_sets.model import Examples, Learner, SetModel
from mltc_toolkit.training.splitting import Fold

#: The penalty's strength in each round. Every round starts from the last one's weights, so one
#: run tries all strengths, and stopping it chooses both the strength and the number of rounds.
PATH = tuple(6 * 0.75**step for step in range(30))
_LEAST_ROUNDS = 10
_PATIENCE = 3
#: The rounds that are added at the last strength, where training should not stop early.
_SETTLING_ROUNDS = 6


class FoldModel(NamedTuple):
    #: The rows that are held out, and a model that has not seen them.
    rows: np.ndarray
    model: SetModel


@dataclass(frozen=True, eq=False)
class Trained:
    """A model, with what it takes to calibrate and judge it under any decoding."""

    examples: Examples
    model: SetModel
    folds: list[FoldModel]
    #: The penalty's strength in each round.
    strengths: Sequence[float]
    #: See `Decoder.smoothing`.
    smoothing: float

    def decoder(self, stages: str) -> Decoder:
        return self._decoder(self.model, stages, self._calibration(stages, slice(None)))

    def held_out(self, stages: str) -> tuple[np.ndarray, Decoded]:
        """The held-out rows and their results. Each half of them is calibrated on the other."""
        even = slice(0, None, 2)
        odd = slice(1, None, 2)
        scored_rows = []
        results = []
        for scored, calibrating in (even, odd), (odd, even):
            calibration = self._calibration(stages, calibrating)
            for rows, model in self.folds:
                decoder = self._decoder(model, stages, calibration)
                scored_rows.append(rows[scored])
                results.append(decoder.decode(self.examples.x[rows[scored]]))
        return np.concatenate(scored_rows), Decoded(*map(np.vstack, zip(*results, strict=True)))

    def _decoder(self, model: SetModel, stages: str, calibration: Isotonic | None) -> Decoder:
        return Decoder(model, stages, self.examples.settings.seed, self.smoothing, calibration)

    def _calibration(self, stages: str, part: slice) -> Isotonic | None:
        if "C" not in stages:
            return None
        x = self.examples.x
        y = self.examples.y
        return calibrate(
            batch
            for rows, model in self.folds
            for batch in self._decoder(model, stages, None).entries(x[rows[part]], y[rows[part]])
        )


def train(
    learner: Learner,
    examples: Examples,
    folds: Sequence[Fold],
    *,
    l1_ratio: float,
    stop_early: bool,
    strength: float | None,
    smoothing: float,
) -> Trained:
    """`strength` fixes the last round's penalty, and then nothing is searched."""
    everything = np.arange(len(examples.y))
    parts = [examples.take(np.delete(everything, fold.hidden)) for fold in folds]

    def rounds(part: Examples, strengths: Sequence[float]) -> Iterator[SetModel]:
        return learner(part, [Penalty(s * l1_ratio, s * (1 - l1_ratio)) for s in strengths])

    if strength is None:
        held_out = [examples.take(fold.distinct) for fold in folds]
        best = _best_round([rounds(part, PATH) for part in parts], held_out, smoothing)
        strengths = list(PATH[: best + 1])
    else:
        strengths = [*(stronger for stronger in PATH if stronger > strength), strength]
    if strength is not None or not stop_early:
        strengths += [strengths[-1]] * _SETTLING_ROUNDS

    with progress("Training", (len(parts) + 1) * len(strengths)) as advance:

        def finish(part: Examples) -> SetModel:
            for model in rounds(part, strengths):  # noqa: B007
                advance(1)
            return model

        models = [FoldModel(f.distinct, finish(part)) for f, part in zip(folds, parts, strict=True)]
        return Trained(examples, finish(examples), models, strengths, smoothing)


def _best_round(runs: list[Iterator[SetModel]], held_out: list[Examples], smoothing: float) -> int:
    """The round with the best instance F1 under support inference and GFM."""
    scores: list[float] = []
    with progress("Choosing the penalty") as advance:
        for models in zip(*runs, strict=True):
            pairs = zip(models, held_out, strict=True)
            values = [_f1(model, part, smoothing) for model, part in pairs]
            scores.append(np.concatenate(values).mean())
            advance(1)
            # F1 is noisy, so a round is judged together with its neighbours. Ties go to the later.
            smooth = np.convolve(np.pad(scores, 1, mode="edge"), np.ones(3), "valid")
            best = len(scores) - 1 - int(smooth[::-1].argmax())
            if len(scores) >= max(_LEAST_ROUNDS, best + 1 + _PATIENCE):
                break
    return best


def _f1(model: SetModel, part: Examples, smoothing: float) -> np.ndarray:
    chosen = Decoder(model, "SG", part.settings.seed, smoothing).decode(part.x).chosen
    total = chosen.sum(axis=1) + part.y.sum(axis=1)
    return np.where(total > 0, 2 * (chosen * part.y).sum(axis=1) / np.maximum(total, 1), 1)
