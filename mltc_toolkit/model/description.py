"""What `info` says of a model. It needs none of the model's plugins."""

from pathlib import Path
from typing import Any

from mltc_toolkit.core.options import by_name
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.model.folder import read_manifest, read_version
from mltc_toolkit.model.manifest import Version
from mltc_toolkit.model.vocabulary_changes import ConceptChange, carried_over, changes_between


def describe(folder: Path) -> dict[str, Any]:
    """Reading it checks every file, so a model that is described is whole."""
    manifest = read_manifest(folder)
    state, saved = read_version(folder)
    components = state["components"]
    provenance = state["provenance"]
    options = {key: component["options"] for key, component in components.items()}
    actions = {event["action"] for event in provenance["updates"]}
    versions = sorted(manifest.versions, key=lambda version: version.number)
    return {
        "format": manifest.current.state_format,
        "identity": saved.identity,
        "version": saved.version,
        "versions": list(map(_summary, versions)),
        "shareable": state.get("shareable", False),
        "method": state["method"],
        "languages": list(Settings(language=state["language"]).languages),
        "seed": state["seed"],
        "labels": int((~state["thesaurus"]["deprecated"]).sum()),
        "has_thesaurus": state["has_thesaurus"],
        "size": sum(path.stat().st_size for path in folder.iterdir() if path.is_file()),
        "fit": provenance["fit"],
        "updates": provenance["updates"],
        "scores": state["scores"],
        "kinds": _kinds(state["learned"]) if state["method"] == "stack" else [],
        "scores_are_old": bool(state["scores"]) and "update" in actions,
        "plugins": sorted({each["provider"] for each in components.values()} - {"built-in"}),
        "components": list(components),
        "options": by_name(options),
        "reading": by_name(state["reading"]),
    }


def changes_between_versions(folder: Path, old: int, new: int | None = None) -> list[ConceptChange]:
    """How the thesaurus of one kept version differs from that of another, or of the current one."""
    before = Thesaurus.load(read_version(folder, old)[0]["thesaurus"])
    after = Thesaurus.load(read_version(folder, new)[0]["thesaurus"])
    return changes_between(before, carried_over(before, after))


def latest_changes(folder: Path) -> tuple[int | None, list[ConceptChange]]:
    """The nearest earlier version that has another thesaurus, and what has changed since."""
    manifest = read_manifest(folder)
    version = manifest.current
    for _ in manifest.others:
        if (earlier := manifest.find(version.previous)) is None:
            break
        if changes := changes_between_versions(folder, earlier.number):
            return earlier.number, changes
        version = earlier
    return None, []


def _kinds(learned: dict[str, Any]) -> list[dict[str, Any]]:
    """Each kind of document, the main one first, with what its signals earned in `fit`."""
    stacks = [{"stack": learned, "lengths": learned["lengths"]}, *learned["kinds"]]
    return [
        {
            "documents": len(kind["stack"]["training"]["days"]),
            "usual_length": kind["lengths"] and kind["lengths"]["usual"],
            "signals": list(kind["stack"]["columns"]),
            "earnings": kind["stack"]["earnings"],
        }
        for kind in stacks
    ]


def _summary(version: Version) -> dict[str, Any]:
    """A version with the event that made it. Format 1 recorded none."""
    event: dict[str, Any] = {}
    if provenance := version.state.get("provenance"):
        event = [provenance["fit"], *provenance["updates"]][-1]
    return {
        "version": version.number,
        "previous": version.previous,
        "action": event.get("action", "fit"),
        "time": event.get("time"),
        "documents": event.get("documents"),
    }
