from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import astuple, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mltc_toolkit.cli.common import Common, ModelFolder, reading_settings
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.progress import log
from mltc_toolkit.formats.files.output import open_output
from mltc_toolkit.formats.files.spreadsheet import csv_writer

if TYPE_CHECKING:
    from mltc_toolkit.model.classifier import Classifier
    from mltc_toolkit.model.vocabulary_changes import ConceptChange

WriteChanges = Callable[[Iterable["ConceptChange"]], None]
NewModel = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="MODEL", help="Write here, not over the model."),
]


def update(
    model: ModelFolder,
    documents: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[DOCS]...", help="New documents, and revisions of known ones."),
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
    check: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="DOCS",
            help="Keep the old model if the new one is significantly worse on these.",
        ),
    ] = None,
    force: Annotated[
        bool,
        typer.Option(
            "--force",
            help="Let a document replace the one with its id, whatever it holds.",
        ),
    ] = False,
    output: NewModel = None,
    *,
    common: Common,
) -> None:
    """Add, replace or remove documents, or take a changed thesaurus, without fitting again."""
    if not (documents or thesaurus or moves or remove):
        raise MltcError("There is nothing to update. Give documents, --thesaurus or --remove.")
    if changes and not (thesaurus or moves):
        raise MltcError("--changes lists how a thesaurus has changed. Give --thesaurus too.")
    # The list is opened first and kept last, so that neither it nor the model is written alone.
    listing = changes_file(changes) if changes else nullcontext()
    with listing as write, changing(model, output, common) as classifier:
        classifier.update(
            documents or (),
            remove=remove or (),
            thesaurus=thesaurus,
            moves=moves,
            check=check or None,
            force=force,
        )
        if write and classifier.changes_:
            write(classifier.changes_)
        elif write:
            write_latest_changes(model, write)


@contextmanager
def changes_file(path: Path) -> Iterator[WriteChanges]:
    from mltc_toolkit.model.vocabulary_changes import ConceptChange

    def write(changes: Iterable[ConceptChange]) -> None:
        for change in changes:
            writer.writerow(astuple(change))

    if path.suffix.lower() in (".xlsx", ".xls", ".tsv", ".json"):
        raise MltcError("--changes writes CSV. Name the file .csv.")
    with open_output(path) as stream:
        writer = csv_writer(stream)
        writer.writerow(column.name for column in fields(ConceptChange))
        yield write


def write_latest_changes(model: Path, write: WriteChanges) -> None:
    from mltc_toolkit.model.description import latest_changes

    version, changes = latest_changes(model)
    if changes:
        log.info("The list has the thesaurus's changes since version %d of the model.", version)
    write(changes)


@contextmanager
def changing(
    model: Path, output: Path | None, common: Common, scheduler: str | None = None
) -> Iterator["Classifier"]:
    """Load a model, and save it if the block succeeds."""
    from mltc_toolkit.model.classifier import Classifier
    from mltc_toolkit.model.folder import check_model, reserved

    settings = common.settings()
    destination = output or model
    check_model(model)
    # Another change of the same model waits, and then starts from this one's result.
    with reserved(destination):
        classifier = Classifier.load(model, jobs=settings.jobs, scheduler=scheduler)
        classifier.set_params(options=common.given_options(), strict=settings.strict)
        reading_settings(classifier, settings)
        yield classifier
        classifier.save(destination)
    report_saved(destination)


def report_saved(folder: Path) -> None:
    from mltc_toolkit.model.folder import read_manifest

    manifest = read_manifest(folder)
    version = manifest.current
    note = f"Wrote the model to {folder}."
    if manifest.find(version.previous):
        note += f" It is version {version.number}; rollback returns to version {version.previous}."
    elif version.previous:
        note += " Its earlier versions are deleted, as they held the removed documents."
    log.info("%s", note)
