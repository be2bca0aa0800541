"""A trained ranker together with the features that it expects."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.errors import MltcError
from mltc_toolkit.files.opening import InputFile
from mltc_toolkit.files.output import Destination
from mltc_toolkit.formats.features.letor import LetorFile
from mltc_toolkit.formats.features.ranker_file import (
    RankerFile,
    read_ranker_file,
    write_ranker_file,
)
from mltc_toolkit.rankers.base import Ranker, padded
from mltc_toolkit.registry import registry


@dataclass(frozen=True)
class SavedRanker:
    ranker: Ranker
    #: None for another program's model, which knows its features only by their ids.
    feature_names: Sequence[str] | None

    @classmethod
    def load(cls, file: InputFile, settings: Settings) -> "SavedRanker":
        saved = read_ranker_file(file)
        known = registry.components("ranker")
        name = saved.ranker or next((n for n in known if known[n].recognises(saved.text)), None)
        if name is None:
            cause = "is not a ranker's file" if saved.text else "is empty"
            remedy = "Give a model from `train`, RankLib or LightGBM; for others, use --scores"
            raise file.error(None, cause, remedy)
        if name not in known:
            remedy = "Install its plugin, or name it with --plugin"
            raise file.error(None, f"needs the ranker '{name}'", remedy)
        # Not registry.create: what a ranker lacks for training, it may not need for ranking.
        ranker = known[name].create(settings)
        try:
            ranker.loads(saved.text)
            weights, names = ranker.weights(), saved.feature_names
            if names and weights is not None and len(weights) != len(names):
                raise ValueError(f"it has {len(weights)} weights for {len(names)} features")
        except ValueError as error:
            raise file.error(None, f"cannot be loaded as {name}: {error}") from error
        return cls(ranker, saved.feature_names)

    def save(self, destination: Destination) -> None:
        saved = RankerFile(self.ranker.dumps(), self.ranker.name, self.feature_names)
        write_ranker_file(saved, destination)

    def score(self, rows: LetorFile) -> np.ndarray:
        table = rows.table if self.feature_names is None else conformed(rows, self.feature_names)
        scores = np.asarray(self.ranker.score(table), np.float64)
        if scores.shape != table.grades.shape or not np.isfinite(scores).all():
            raise MltcError(
                f"The ranker '{self.ranker.name}' did not give one finite score for each row of "
                f"{rows.file.name}."
            )
        return scores


def conformed(rows: LetorFile, expected: Sequence[str]) -> FeatureTable:
    """The file's table with the features of the training rows, if it can stand for them."""
    found = rows.table.feature_names
    # Names can be held against names, and ids against ids.
    comparable = _are_ids(found) == _are_ids(expected)
    remedy = "Give both files the same features"
    for place, (name, wanted) in enumerate(zip(found, expected, strict=False), 1):
        if comparable and name != wanted:
            cause = f"feature {place} is '{name}', but the training rows had '{wanted}' there"
            raise rows.file.error(None, cause, remedy)
    if len(found) > len(expected) or (len(found) < len(expected) and not _are_ids(found)):
        cause = f"has {len(found)} features, but the training rows had {len(expected)}"
        raise rows.file.error(None, cause, remedy)
    values = padded(rows.table.values, len(expected))
    return replace(rows.table, values=values, feature_names=expected)


def _are_ids(names: Sequence[str]) -> bool:
    return all(name.isdecimal() for name in names)
