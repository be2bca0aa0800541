"""What `info` says of a model. It needs none of the model's plugins."""

from pathlib import Path
from typing import Any

from mltc_toolkit.core.options import by_name
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.model.folder import read_manifest, read_model


def describe(folder: Path) -> dict[str, Any]:
    """Reading it checks every file, so a model that is described is whole."""
    state = read_model(folder)
    components, provenance = state["components"], state["provenance"]
    deprecated = state["thesaurus"]["deprecated"]
    options = {key: each["options"] for key, each in components.items()}
    actions = {event["action"] for event in provenance["updates"]}
    return {
        "format": read_manifest(folder).current.state_format,
        "method": state["method"],
        "languages": list(Settings(language=state["language"]).languages),
        "seed": state["seed"],
        "labels": int((~deprecated).sum()),
        "has_thesaurus": state["has_thesaurus"],
        "size": sum(path.stat().st_size for path in folder.iterdir() if path.is_file()),
        "fit": provenance["fit"],
        "updates": provenance["updates"],
        "scores": state["scores"],
        "scores_are_old": bool(state["scores"]) and "update" in actions,
        "plugins": sorted({each["provider"] for each in components.values()} - {"built-in"}),
        "components": list(components),
        "options": by_name(options),
    }
