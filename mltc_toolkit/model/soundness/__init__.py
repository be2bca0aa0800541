"""Refuses a stored model whose arrays do not fit together, before any code computes with them.

Checksums only find accidents, since whoever alters a model can write new ones. So each array that
a built-in saves is checked here for its type, its shape and the range of its indices. A test fails
for any array that no check has seen.
"""

from mltc_toolkit.core.arrays import ArrayChecks, UnsoundError, places
from mltc_toolkit.core.component import State
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.model.methods.ranking import RankingMethod
from mltc_toolkit.model.soundness.evidence import EvidenceChecks
from mltc_toolkit.model.soundness.methods import METHODS


def check_state(state: State) -> ArrayChecks:
    """Raises ValueError with the place of the first fault."""
    check = ArrayChecks()
    try:
        _model(state, check)
    except UnsoundError as error:
        place = next((place for place, value in places(state) if value is error.value), "a value")
        raise ValueError(f"{place} {error}") from None
    return check


def _model(state: State, check: ArrayChecks) -> None:
    labels = _thesaurus(state["thesaurus"], check)
    if state["known_terms"] is not None:
        check.hashes(state["known_terms"])
    if state["phrasing"] is not None:
        check.hashes(state["phrasing"]["bigrams"])
    if state["calibration"] and state["calibration"]["outcomes"]:
        _outcomes(state["calibration"]["outcomes"], check)
    if issubclass(registry.get("method", state["method"]), RankingMethod):
        languages = len(Settings(language=state["language"]).languages)
        EvidenceChecks(check, labels, max(1, languages)).ranking_method(state["learned"])
    elif state["method"] in METHODS:
        METHODS[state["method"]](state["learned"], check)


def _thesaurus(state: State, check: ArrayChecks) -> int:
    labels = check.texts(state["ids"])
    columns = [column for column in state.values() if isinstance(column, list)]
    for column in (*columns, *state["name_lines"].values()):
        check.texts(column, labels)
    check.typed(state["deprecated"], bool, labels)
    check.matrix(state["parents"], labels, labels)
    check.matrix(state["successors"], labels, labels)
    for groups in (state["schemes"], state["collections"], state["types"]):
        check.matrix(groups["members"], labels, check.texts(groups["ids"]))
    return labels


def _outcomes(state: State, check: ArrayChecks) -> None:
    pairs = check.indices(state["labels"], None, below=check.texts(state["label_ids"]))
    check.offsets(state["offsets"], None, end=pairs)
    check.floats(state["scores"], pairs)
    check.typed(state["correct"], bool, pairs)
