"""`stack`, `ltr` and `ltr-lean` in format 1, where features held all that was learned."""

import numpy as np
from scipy import sparse

from mltc_toolkit.core.component import State
from mltc_toolkit.core.cooccurrence import Cooccurrence
from mltc_toolkit.evidence.extraction.sets import expand_features
from mltc_toolkit.text.tokenizer import hashes

METHODS = "stack", "ltr", "ltr-lean"
_STRONG = "neighbours-text,neighbours-title,linear,names,support,recency,popularity"
#: The features whose state and options are now those of a resource of the same name.
_RESOURCES = "neighbours-text", "neighbours-title", "names", "linear", "lexical-mix"
_SVM_FIELDS = [["text", False, True], ["heading", True, True], ["opening", True, True]]


def upgrade(state: State) -> None:
    """Rewrites `learned` and `components` of a state that is otherwise in format 2."""
    old, components = state["learned"], state["components"]
    method = components[f"method/{state['method']}"]
    method["version"] = 2
    named = [name.strip() for name in method["options"]["features"].split(",")]
    named = ",".join(_STRONG if name == "strong" else name for name in named).split(",")
    features, resources = dict(old["features"]), {}
    for name in features.keys() & _RESOURCES:
        resources[name], features[name] = dict(features[name]), {}
        components[f"resource/{name}"] = components[f"feature/{name}"]
        components[f"feature/{name}"] = components[f"feature/{name}"] | {"options": {}}
    if "names" in resources:
        resources["names"]["terms"] = resources["names"]["vocabulary"]["terms"]
        resources["names"]["unlabelled"] = None
        resources["names"]["form_languages"] = np.zeros(resources["names"]["offsets"][-1], np.uint8)
    if "linear" in resources:
        resources["linear"]["fields"] = _SVM_FIELDS
        resources["linear"]["units"] = np.ones(len(resources["linear"]["bias"]), np.float32)
    proposing = {"features": ",".join(features)}
    components["retriever/summed-proposals"] = method | {"version": 1, "options": proposing}
    training = _training_set(old["profiles"])
    if "support" in features:
        labels = state["thesaurus"]["ids"]
        features["support"] = {
            "together": Cooccurrence.from_matrix(labels, training["assigned"]).pairs
        }
    state["learned"] = old | {
        "columns": dict.fromkeys(expand_features(named)),  # they were not recorded
        "training": training,
        "resources": resources,
        "retrievers": {"summed-proposals": {}},
        "features": features,
    }
    if "calibration" in old:
        slope, bias = old["calibration"]
        blend = {"ranker": slope, "heuristic": 0.0, "bias": bias}
        state["learned"] |= {"is_trained": True, "had_pending": False, "blend": blend}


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
