"""Models of format 2."""

import numpy as np

from mltc_toolkit.core.component import State
from mltc_toolkit.core.languages import language_code
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.model.migrations import ranking
from mltc_toolkit.model.stems import distinct_words
from mltc_toolkit.text.analyzers import stems
from mltc_toolkit.text.tokenizer import hashes

_SAMPLED_NAMES = 300


def upgraded(state: State) -> State:
    """The state in format 3: each key that is new there, as an older model would have had it."""
    if "learned" not in state:  # a step of a study, which is stored like a model
        return state
    if state["method"] in ranking.METHODS:
        ranking.from_format_2(state)
    if state["method"] in ("br", "pcc", "crf", "cbm"):
        state["learned"]["is_single_label"] = False
    state["targets"] = state.pop("indicators")
    state["phrasing"] = None
    state["reading"] = {}
    state["stems"] = _stems(state)
    provenance = state["provenance"]
    for event in (provenance["fit"], *provenance["updates"]):
        event["files"] = []
    return state


def _stems(state: State) -> State | None:
    """A language had no stemmer if the known terms are the words of the names, not their stems."""
    if state["known_terms"] is None or "analyzer/snowball" not in state["components"]:
        return None
    thesaurus = state["thesaurus"]
    languages = list(map(language_code, Settings(language=state["language"]).languages))
    names = {language_code(tag): lines for tag, lines in thesaurus["name_lines"].items()}
    names |= dict.fromkeys(languages[:1], thesaurus["names"])
    unstemmed = []
    for language in languages:
        words = distinct_words(" ".join(names.get(language, ())[:_SAMPLED_NAMES]))
        as_words = np.isin(hashes(words), state["known_terms"])
        as_stems = np.isin(hashes(stems(words, language) or words), state["known_terms"])
        if as_words.sum() > as_stems.sum():
            unstemmed.append(language)
    return {"made_by": "an earlier PyStemmer", "words": [], "stems": dict.fromkeys(unstemmed)}
