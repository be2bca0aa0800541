"""The earlier states of `stack` and of the `ltr` methods."""

import numpy as np
from scipy import sparse

from mltc_toolkit.core.component import State
from mltc_toolkit.core.cooccurrence import Cooccurrence
from mltc_toolkit.core.registry import registry
from mltc_toolkit.evidence.extraction.sets import expand_features
from mltc_toolkit.text.tokenizer import hashes

METHODS = "stack", "ltr", "ltr-lean", "ltr-paper"
_STRONG = "neighbours-text,neighbours-title,linear,names,support,recency,popularity"
#: The features whose state and options are now those of a resource of the same name.
_RESOURCES = "neighbours-text", "neighbours-title", "names", "linear", "lexical-mix"
_UNUSED_NAMES = 8
_SVM_FIELDS = [["text", False, True], ["heading", True, True], ["opening", True, True]]


def from_format_2(state: State) -> None:
    """Rewrites `learned` and `components`."""
    learned = state["learned"]
    components = state["components"]
    # The set `strong` had `popularity`.
    options = components[f"method/{state['method']}"]["options"]
    names = [name.strip() for name in options["features"].split(",")]
    if "-popularity" not in names:
        names = ["strong,popularity" if name == "strong" else name for name in names]
    options["features"] = ",".join(names).replace("strong,-popularity", "strong")
    # Features could propose candidates. Today a plugin has a retriever for that.
    if learned["retrievers"].pop("proposals", None) is not None:
        del components["retriever/proposals"]
        for name in learned["features"]:
            record = components.get(f"feature/{name}")
            if record and record["provider"] != "built-in" and name not in learned["retrievers"]:
                _add_retriever(state, name)
    # A model of format 1 that format 2's release has saved again.
    if learned["retrievers"].pop("summed-proposals", None) is not None:
        del components["retriever/summed-proposals"]
        for name in learned["features"]:
            _add_retriever(state, name)
    if learned.get("is_trained") is False:
        learned["ranker"] = None
        learned["had_pending"] = True
    learned.setdefault("run_features", [])
    learned |= {"earnings": {}, "lengths": None, "strays": None, "rp_at_5": 0.0, "kinds": []}
    learned["threshold"]["is_single_label"] = False
    # A model that has only met labelled documents takes later unlabelled ones to await theirs.
    if state["method"] == "stack" and np.diff(learned["training"]["catalogued"].indptr).all():
        learned["had_pending"] = True


def from_format_1(state: State) -> None:
    """There, features held all that was learned. The state is otherwise in format 2."""
    old = state["learned"]
    components = state["components"]
    method = components[f"method/{state['method']}"]
    method["version"] = 2
    named = [name.strip() for name in method["options"]["features"].split(",")]
    named = ",".join(_STRONG if name == "strong" else name for name in named).split(",")
    features = dict(old["features"])
    resources = {}
    for name in features.keys() & _RESOURCES:
        resources[name] = dict(features[name])
        features[name] = {}
        components[f"resource/{name}"] = components[f"feature/{name}"]
        components[f"feature/{name}"] = components[f"feature/{name}"] | {"options": {}}
    if "names" in resources:
        resources["names"]["terms"] = resources["names"]["vocabulary"]["terms"]
        resources["names"]["unlabelled"] = None
        resources["names"]["form_languages"] = np.zeros(resources["names"]["offsets"][-1], np.uint8)
    if "linear" in resources:
        resources["linear"]["fields"] = _SVM_FIELDS
        resources["linear"]["units"] = np.ones(len(resources["linear"]["bias"]), np.float32)
    training = _training_set(old["profiles"])
    if "support" in features:
        labels = state["thesaurus"]["ids"]
        features["support"] = {
            "together": Cooccurrence.from_matrix(labels, training["assigned"]).pairs
        }
    state["learned"] = old | {
        "columns": {name: _columns(name) for name in expand_features(named)},
        "training": training,
        "resources": resources,
        "retrievers": {},
        "features": features,
    }
    for name in features:
        _add_retriever(state, name)
    if "calibration" in old:
        slope, bias = old["calibration"]
        blend = {"ranker": slope, "heuristic": 0.0, "bias": bias}
        state["learned"] |= {"is_trained": True, "had_pending": False, "blend": blend}


def _add_retriever(state: State, name: str) -> None:
    """A feature proposed candidates. The retriever of its name does now, from the same state."""
    if not registry.has("retriever", name.partition("@")[0]):
        return
    record = state["components"][f"feature/{name}"]
    options = {"unused": _UNUSED_NAMES} if name == "names" else dict(record["options"])
    state["components"][f"retriever/{name}"] = record | {"options": options}
    state["learned"]["retrievers"][name] = state["learned"]["features"][name]


def _columns(feature: str) -> list[str]:
    """Format 1 did not record them."""
    columns = registry.get("feature", feature).columns if registry.has("feature", feature) else ()
    return [f"{feature}:{column}" for column in columns] or [feature]


def _training_set(profiles: State) -> State:
    assigned = profiles["assigned"]
    return {
        "assigned": assigned,
        "catalogued": assigned + profiles["withheld"],
        "rejected": sparse.csr_array(assigned.shape, dtype=np.float32),
        "ids": profiles["ids"],
        "titles": profiles["titles"],
        "id_hashes": profiles["keys"],
        "title_hashes": hashes(profiles["titles"]),
        "days": profiles["days"],
        "fields": [
            field | {"representation": key.removesuffix("+bigrams"), "singletons": True}
            for key, field in profiles["fields"].items()
        ],
    }
