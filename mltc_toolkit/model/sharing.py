"""A shareable model holds nothing of any single document. Its method sees to its own part."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from mltc_toolkit.core.corpus import Corpus
from mltc_toolkit.core.errors import InputError, MltcError
from mltc_toolkit.model.folder import existing_manifest
from mltc_toolkit.model.provenance import Provenance

if TYPE_CHECKING:
    from mltc_toolkit.model.fitted import Model


def for_sharing(model: "Model", corpus: Corpus) -> "Model":
    """Without rare words, the names of files and the highest id, which may each be a document's."""
    familiarity = model.familiarity and model.familiarity.for_sharing(corpus, model.thesaurus)
    provenance = Provenance(replace(model.provenance.fit, files=()))
    return replace(model, familiarity=familiarity, provenance=provenance, last_number=0)


def check_changeable(model: "Model", action: str) -> None:
    if model.method.shareable:
        raise MltcError(
            f"A shareable model keeps no documents, so it cannot be {action}. "
            "Fit one without --shareable for your own use."
        )


def check_shareable_destination(folder: Path) -> None:
    """Its earlier versions would be shared with it."""
    manifest = existing_manifest(folder)
    if manifest and not all(version.state.get("shareable") for version in manifest.versions):
        cause = "holds a model that is not shareable, and would keep it as an earlier version"
        raise InputError(folder, None, cause, "Choose another name")
