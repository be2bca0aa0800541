"""What the baselines and the label-set methods store."""

from collections.abc import Callable

from scipy import sparse

from mltc_toolkit.core.arrays import ArrayChecks, Size
from mltc_toolkit.core.component import State


def _bm25_titles(state: State, check: ArrayChecks) -> None:
    terms = check.hashes(state["vocabulary"]["terms"])
    check.matrix(state["counts"], check.texts(state["labels"]), terms)


def _jex(state: State, check: ArrayChecks) -> None:
    terms = check.hashes(state["vocabulary"]["terms"])
    check.matrix(state["weights"], terms, check.texts(state["labels"]))


def _svm(state: State, check: ArrayChecks) -> None:
    _linear(state, check, _vectorizer(state["vectorizer"], check), check.texts(state["labels"]))


def _label_sets(state: State, check: ArrayChecks) -> None:
    labels = check.texts(state["labels"])
    features = _vectorizer(state["vectorizer"], check)
    check.floats(state["scaling"]["divisors"], features)
    if state["scaling"]["centres"] is not None:
        check.floats(state["scaling"]["centres"], features)
    if curve := state["calibration"]:
        check.floats(curve["outputs"], check.floats(curve["inputs"], None))
    model = state["model"]
    sets = check.matrix(model["support"], None, labels)
    _linear(model["linear"], check, features, labels)
    if "links" in model:
        check.matrix(model["links"], labels, labels)
    if "pair_scores" in model:
        check.floats(model["pair_scores"], sets)
    if "gate" in model:
        _linear(model["gate"], check, features, len(model["components"]))
        for component in model["components"].values():
            _linear(component, check, features, labels)


def _vectorizer(state: State, check: ArrayChecks) -> int:
    """Returns its number of features."""
    if "features" in state:
        return check.texts(state["features"])
    return check.floats(state["idf"], check.hashes(state["terms"]))


def _linear(state: State, check: ArrayChecks, features: int, outputs: Size) -> None:
    check_weights = check.matrix if sparse.issparse(state["weights"]) else check.floats
    check_weights(state["weights"], features, outputs)
    check.floats(state["intercepts"], outputs)


METHODS: dict[str, Callable[[State, ArrayChecks], None]] = {
    "bm25-titles": _bm25_titles,
    "jex": _jex,
    "svm": _svm,
    **dict.fromkeys(("br", "pcc", "crf", "cbm"), _label_sets),
}
