"""Models of format 1, which release 0.1.0 wrote."""

import hashlib
from pathlib import Path
from tokenize import TokenError

import numpy as np

from mltc_toolkit.core.component import SHARED, State
from mltc_toolkit.core.thesaurus import Membership
from mltc_toolkit.formats.files import parts
from mltc_toolkit.model.migrations import ranking


def upgraded(old: State) -> State:
    """The state in format 2. `Model.state` describes that."""
    state = {
        "method": old["method"],
        "language": old["language"],
        "seed": old["seed"],
        "provenance": _provenance(old),
        "scores": old["scores"],
        "components": _components(old),
        "last_number": old["last_number"],
        "has_thesaurus": old["has_thesaurus"],
        "indicators": None,
        "known_terms": None,
        "calibration": None,
        "thesaurus": _thesaurus(old["thesaurus"]),
        "learned": old["learned"],
    }
    if state["method"] in ranking.METHODS:
        ranking.from_format_1(state)
    return state


def is_intact(path: Path, content: bytes) -> bool:
    """A part's name holds a SHA-256 of its text or of its array, not of its file."""
    digest = hashlib.sha256(path.suffix.removeprefix(".").encode())
    if path.suffix == ".npy":
        try:
            array = parts.whole_array(content)
        except (ValueError, TypeError, EOFError, SyntaxError, TokenError):  # a damaged header
            return False
        digest.update(f"{array.dtype.str}{array.shape}{array.dtype.names or ''}".encode())
        digest.update(array.reshape(-1).view(np.uint8).data)
    else:
        digest.update(content)
    return digest.hexdigest().startswith(parts.checksum_in_name(path))


def _provenance(old: State) -> State:
    fit = {
        "action": "fit",
        "time": None,
        "version": old["made_by"].removeprefix("mltc-toolkit "),
        "documents": None,
        "removed": 0,
        "thesaurus": None,
    }
    return {"fit": fit, "updates": []}


def _components(old: State) -> State:
    """Options were keyed by name alone, and those that no plugin kind owned are shared now."""
    providers = dict(old["requires"])
    names = {key.partition("/")[2] for key in providers}
    for name in sorted(old["options"].keys() - names | {"analysis"}):
        providers[f"{SHARED}/{name}"] = "built-in"
    analysis = _analysis_options(old["language"], old["options"].get("analysis", {}))
    options = old["options"] | {"analysis": analysis}
    return {
        key: {
            "provider": provider,
            "version": 1,
            "options": dict(options.get(key.partition("/")[2], {})),
        }
        for key, provider in providers.items()
    }


def _analysis_options(language: str, options: State) -> State:
    """The options of `analysis` that give a model of format 1 the terms that it had."""
    # Format 1 had no stemmer for 'auto', nor for a list of languages.
    unstemmed = language == "auto" or "," in language
    if unstemmed and options.get("analyzer", "snowball") == "snowball":
        options = options | {"analyzer": "plain"}
    return options | {"word_rules": 1}


def _thesaurus(old: State) -> State:
    none = Membership.from_rows([()] * len(old["ids"]))
    empty = {"ids": none.ids, "members": none.members}
    return {"name_lines": {}, "schemes": empty, "collections": empty, "types": empty} | old
