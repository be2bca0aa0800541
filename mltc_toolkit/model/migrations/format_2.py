"""Models of format 2."""

from mltc_toolkit.core.component import State


def upgraded(state: State) -> State:
    """The state in format 3: each key that is new there, as an older model would have had it."""
    if "learned" not in state:  # a step of a study, which is stored like a model
        return state
    state["reading"] = {}
    provenance = state["provenance"]
    for event in (provenance["fit"], *provenance["updates"]):
        event["files"] = []
    return state
