"""Runs as callers give them: as files, or as objects of several kinds."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, TypeAlias

import numpy as np

from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.pairs import Pairs
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.suggestion import Suggestions
from mltc_toolkit.formats.files.opening import InputFile

#: A file, a `Run`, `{document: {label: score}}`, what `Classifier.suggest` gives, or a DataFrame.
RunLike: TypeAlias = (
    str | PathLike[str] | Run | Mapping[Any, Mapping[Any, float]] | Iterable[Suggestions]
)
#: `{name: run}`, or texts such as `"omikuji=test.trec"`.
NamedRuns: TypeAlias = Mapping[str, RunLike] | Iterable[str]


def named_runs(given: NamedRuns | None, settings: Settings) -> dict[str, Run]:
    """The runs of `--run-feature`."""
    if isinstance(given, Mapping):
        return {str(name): as_run(run, settings) for name, run in given.items()}
    if given is None:
        return {}
    runs = {}
    for argument in given if isinstance(given, list | tuple) else [given]:
        name, _, path = str(argument).partition("=")
        if not name or not path:
            raise MltcError(f"--run-feature takes NAME=RUN, not '{argument}'.")
        if name in runs:
            raise MltcError(f"Two features are named '{name}'.")
        runs[name] = as_run(path, settings)
    return runs


def as_run(given: Any, settings: Settings) -> Run:
    if isinstance(given, str | PathLike):
        from mltc_toolkit.formats.runs.predictions import read_run

        return read_run(InputFile(given, settings))
    if hasattr(given, "columns"):
        return Run.from_pandas(given)
    if isinstance(given, Mapping):
        given = Run.from_dict({str(key): _scores(labels) for key, labels in given.items()})
    elif isinstance(given, Iterable):
        given = Run.from_suggestions(map(_checked_suggestions, given))
    if not isinstance(given, Run):
        raise MltcError(f"A run is a path, a Run or a dict of scores, not {type(given).__name__}.")
    pairs = Pairs(given.document_ids, given.label_ids, given.rows, given.labels)
    pairs.numbers(given.scores, "scores", np.float64)  # refuses scores that are not finite
    return given


def _scores(labels: Any) -> dict[str, float]:
    """Labels without scores are gold labels, with a grade of 1."""
    if isinstance(labels, Mapping):
        return {str(label): score for label, score in labels.items()}
    if isinstance(labels, str) or not isinstance(labels, Iterable):
        raise MltcError(f"A document takes a dict of scores or a list of labels, not {labels!r}.")
    return dict.fromkeys(map(str, labels), 1.0)


def _checked_suggestions(given: object) -> Suggestions:
    if not isinstance(given, Suggestions):
        raise MltcError(
            f"A run is no list of {type(given).__name__}. Give what Classifier.suggest yields, "
            "or use Run.from_dict or Run.from_array."
        )
    return given
