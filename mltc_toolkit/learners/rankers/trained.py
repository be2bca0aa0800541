"""A trained ranker together with the features that it expects."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mltc_toolkit.core.display import counted, html_table
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.formats.features.letor import LetorFile
from mltc_toolkit.formats.features.ranker_file import (
    RankerFile,
    read_ranker_file,
    write_ranker_file,
)
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.output import Destination
from mltc_toolkit.learners.rankers.base import Ranker, are_ids, padded
from mltc_toolkit.learners.rankers.linear import LinearRanker


@dataclass(frozen=True, repr=False)
class TrainedRanker:
    """What `train` returns and `rank` takes: a ranker, and the features that it expects."""

    ranker: Ranker
    #: The training rows' features. None for another program's model, which knows only positions.
    feature_names: Sequence[str] | None
    #: The features that the ranker takes, if not all of them.
    selected: Sequence[str] | None = None
    #: The id of the training rows' first feature.
    first_id: int = 1

    @classmethod
    def of(cls, ranker: Ranker, rows: LetorFile, selected: Sequence[str]) -> "TrainedRanker":
        """For a ranker that was trained on the selected features of these rows."""
        names = list(rows.table.feature_names)
        if isinstance(ranker, LinearRanker) and list(selected) != names:
            # With zeros for the other features, RankLib too can apply it to whole rows.
            weights = dict(zip(selected, ranker.coefficients, strict=True))
            ranker.coefficients = np.array([weights.get(name, 0.0) for name in names])
            selected = names
        takes_all = list(selected) == names
        return cls(ranker, names, None if takes_all else selected, rows.first_id)

    @classmethod
    def load(cls, file: InputFile, settings: Settings) -> "TrainedRanker":
        saved = read_ranker_file(file)
        known = registry.components("ranker")
        recognising = (name for name, kind in known.items() if kind.recognises(saved.text))
        name = saved.ranker or next(recognising, None)
        if name is None:
            cause = "is not a ranker's file" if saved.text else "is empty"
            remedy = "Give a model from `train`, RankLib or LightGBM; for others, use --scores"
            raise file.error(None, cause, remedy)
        if name not in known:
            remedy = "Install its plugin, or name it with --plugin"
            raise file.error(None, f"needs the ranker '{name}'", remedy)
        # registry.create would insist on Java, which many of RankLib's models need only to train.
        ranker = known[name].create(settings)
        try:
            ranker.loads(saved.text)
            weights = ranker.weights()
            names = saved.selected or saved.feature_names
            if names and weights is not None and len(weights) != len(names):
                raise ValueError(f"it has {len(weights)} weights for {len(names)} features")
        except ValueError as error:
            raise file.error(None, f"cannot be loaded as {name}: {error}") from error
        return cls(ranker, saved.feature_names, saved.selected)

    @property
    def weights(self) -> dict[str, float] | None:
        """What each feature in use counts for, the largest first. None if the ranker cannot say."""
        weights = self.ranker.weights()
        names = self.selected or self.feature_names
        if weights is None or names is None:
            return None
        used = [(name, float(value)) for name, value in zip(names, weights, strict=True) if value]
        return dict(sorted(used, key=lambda pair: -abs(pair[1])))

    def weight_rows(self) -> list[tuple[int, str, float]]:
        """`weights`, with each feature's id."""
        ids = {name: number for number, name in enumerate(self.feature_names or (), self.first_id)}
        return [(ids[name], name, weight) for name, weight in (self.weights or {}).items()]

    def __repr__(self) -> str:
        features = counted(len(self.selected or self.feature_names or ()), "feature")
        return f"<TrainedRanker {self.ranker.name} for {features}>"

    def _repr_html_(self) -> str | None:
        rows = self.weight_rows()
        caption = f"The ranker {self.ranker.name}"
        return html_table(caption, ["id", "feature", "weight"], rows) if rows else None

    def save(self, destination: Destination) -> None:
        """Write the file that `mltc-toolkit train` writes."""
        saved = RankerFile(self.ranker.dumps(), self.ranker.name, self.feature_names, self.selected)
        write_ranker_file(saved, destination)

    def score(self, rows: LetorFile) -> np.ndarray:
        table = rows.table if self.feature_names is None else conformed(rows, self.feature_names)
        if self.selected:
            table = table.select(self.selected)
        scores = np.asarray(self.ranker.score(table), np.float64)
        if scores.shape != table.grades.shape or not np.isfinite(scores).all():
            raise MltcError(
                f"The ranker '{self.ranker.name}' did not give one finite score for each row of "
                f"{rows.name}."
            )
        return scores


def conformed(rows: LetorFile, expected: Sequence[str]) -> FeatureTable:
    """The file's table with the features of the training rows, if it can stand for them."""
    found = rows.table.feature_names
    # Names can be compared with names, and ids with ids.
    comparable = are_ids(found) == are_ids(expected)
    remedy = "Give both files the same features"
    for place, (name, wanted) in enumerate(zip(found, expected, strict=False), 1):
        if comparable and name != wanted:
            cause = f"feature {place} is '{name}', but the training rows had '{wanted}' there"
            raise rows.error(None, cause, remedy)
    # A sparse file without names may just lack its last features.
    may_be_sparse = len(found) < len(expected) and are_ids(found)
    if len(found) != len(expected) and not may_be_sparse:
        cause = f"has {len(found)} features, but the training rows had {len(expected)}"
        raise rows.error(None, cause, remedy)
    values = padded(rows.table.values, len(expected))
    return replace(rows.table, values=values, feature_names=expected)
