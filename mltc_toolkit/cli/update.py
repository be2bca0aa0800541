from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import astuple, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mltc_toolkit.cli.common import Common, ModelFolder, in_language_of
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.progress import log
from mltc_toolkit.formats.files.output import open_output
from mltc_toolkit.formats.files.spreadsheet import csv_writer

if TYPE_CHECKING:
    from mltc_toolkit.model.classifier import Classifier

NewModel = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="MODEL", help="Write here, not over the model."),
]


def update(
    model: ModelFolder,
    documents: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[DOCS]...", help="Labelled documents; a known id is replaced."),
    ] = None,
    thesaurus: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The thesaurus's new version.")
    ] = None,
    moves: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Old concepts and their successors, in two columns or as --changes lists them.",
        ),
    ] = None,
    changes: Annotated[
        Path | None,
        typer.Option(metavar="FILE.csv", help="List the thesaurus's changes, and likely moves."),
    ] = None,
    remove: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Forget a document. Repeatable.")
    ] = None,
    output: NewModel = None,
    *,
    common: Common,
) -> None:
    """Add, replace or remove documents, or take a changed thesaurus, without fitting again."""
    from mltc_toolkit.model.vocabulary_changes import ConceptChange

    if not (documents or thesaurus or moves or remove):
        raise MltcError("There is nothing to update. Give documents, --thesaurus or --remove.")
    if changes and not (thesaurus or moves):
        raise MltcError("--changes lists how a thesaurus has changed. Give --thesaurus too.")
    if changes and changes.suffix.lower() in (".xlsx", ".xls", ".tsv", ".json"):
        raise MltcError("--changes writes CSV. Name the file .csv.")
    # The list is opened first and kept last, so that neither it nor the model is written alone.
    with ExitStack() as stack:
        listing = changes and csv_writer(stack.enter_context(open_output(changes)))
        classifier = stack.enter_context(changing(model, output, common))
        classifier.update(documents or (), remove=remove or (), thesaurus=thesaurus, moves=moves)
        if listing:
            listing.writerow(column.name for column in fields(ConceptChange))
            for change in classifier.changes_:
                listing.writerow(astuple(change))


@contextmanager
def changing(
    model: Path, output: Path | None, common: Common, scheduler: str | None = None
) -> Iterator["Classifier"]:
    """Load a model, and save it if the block succeeds."""
    from mltc_toolkit.model.classifier import Classifier
    from mltc_toolkit.model.folder import check_model, reserved

    settings, destination = common.settings(), output or model
    check_model(model)
    # Another change of the same model waits, and then starts from this one's result.
    with reserved(destination):
        classifier = Classifier.load(model, jobs=settings.jobs, scheduler=scheduler)
        classifier.set_params(options=common.given_options(), strict=settings.strict)
        in_language_of(classifier, settings)
        yield classifier
        classifier.save(destination)
    log.info("Wrote the model to %s.", destination)
