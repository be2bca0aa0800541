from pathlib import Path
from typing import Annotated

import typer

from mltc_toolkit.cli.common import Common, ModelFolder, in_language_of, optional_thesaurus
from mltc_toolkit.core.progress import log
from mltc_toolkit.errors import MltcError


def update(
    model: ModelFolder,
    documents: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[DOCS]...", help="Labelled documents; a known id is replaced."),
    ] = None,
    thesaurus: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The thesaurus's new version.")
    ] = None,
    remove: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Forget a document. Repeatable.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="MODEL", help="Write here, not over the model."),
    ] = None,
    *,
    common: Common,
) -> None:
    """Add, replace or remove documents, or take a changed thesaurus, without fitting again."""
    from mltc_toolkit.formats import read_documents
    from mltc_toolkit.model.classifier import Classifier
    from mltc_toolkit.model.folder import check_model, reserved

    if not (documents or thesaurus or remove):
        raise MltcError("There is nothing to update. Give documents, --thesaurus or --remove.")
    settings, destination = common.settings(), output or model
    check_model(model)
    # Another update of the same model waits, and then starts from this one's result.
    with reserved(destination):
        classifier = Classifier.load(model, jobs=settings.jobs)
        classifier.set_params(options=common.given_options(), strict=settings.strict)
        settings = in_language_of(classifier, settings)
        changed = optional_thesaurus(thesaurus, settings)
        added = read_documents(documents or [], settings, changed or classifier.thesaurus_)
        classifier.update(added, remove=remove or [], thesaurus=changed)
        classifier.save(destination)
    log.info("Wrote the model to %s.", destination)
