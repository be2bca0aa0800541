import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from mltc_toolkit.cli.common import (
    Common,
    Documents,
    ModelFolder,
    Output,
    Scheduler,
    reading_settings,
)
from mltc_toolkit.cli.policy import BackOff, Confidence, Exclude, Max, MostSpecific, Only, Precision
from mltc_toolkit.cli.runs import RunFeature
from mltc_toolkit.cli.terminal import printable
from mltc_toolkit.core.errors import MltcError, require
from mltc_toolkit.core.suggestion import Suggestions
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.output import Destination, is_stdout, open_output

if TYPE_CHECKING:
    from mltc_toolkit.model.classifier import Classifier

_EXTENSIONS = {
    ".trec": "trec",
    ".run": "trec",
    ".csv": "csv",
    ".xlsx": "xlsx",
    ".txt": "table",
    ".mrc": "marc",
    ".marc": "marc",
    ".xml": "marcxml",
    ".marcxml": "marcxml",
}
_MISLEADING = (".tsv", ".xls", ".html", ".zip")


def predict(
    model: ModelFolder,
    documents: Documents,
    top: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Give the N best labels, not the decided set."),
    ] = None,
    cutoff: Annotated[
        float | None,
        typer.Option(
            metavar="P", help="Give the labels that score at least P, not the decided set."
        ),
    ] = None,
    precision: Precision = None,
    confidence: Confidence = 0.99,
    back_off: BackOff = None,
    explain: Annotated[
        bool,
        typer.Option("--explain", help="Add the features, words and documents behind each label."),
    ] = False,
    format: Annotated[
        Literal["trec", "jsonl", "csv", "xlsx", "table", "marc", "marcxml", "marcjson"] | None,
        typer.Option(help="Default: by the output's extension; a table on a terminal, else jsonl."),
    ] = None,
    label_language: Annotated[
        str | None,
        typer.Option(metavar="CODE", help="Name the labels in this language, where they can be."),
    ] = None,
    exclude: Exclude = None,
    only: Only = None,
    most_specific: MostSpecific = False,
    max: Max = None,
    run_feature: RunFeature = None,
    scheduler: Scheduler = None,
    output: Output = None,
    *,
    common: Common,
) -> None:
    """Assign labels to documents.

    From MARC records to a MARC file, it writes the same records with subjects added.
    """
    from mltc_toolkit.formats.marc.forms import FORMS

    settings = common.settings()
    chosen = format or _format_of(output, InputFile(documents[0], settings))
    if explain and chosen in ("trec", *FORMS):
        holder = "A TREC run" if chosen == "trec" else "MARC"
        raise MltcError(
            f"{holder} has no place for explanations. Use --format jsonl, csv or table."
        )
    classifier = _load(model, settings.jobs, scheduler)
    from mltc_toolkit.formats import read_documents
    from mltc_toolkit.formats.runs.given import named_runs
    from mltc_toolkit.formats.runs.suggestions import WRITERS
    from mltc_toolkit.formats.runs.trec import run_lines
    from mltc_toolkit.runs.postprocess.policy import Policy

    policy = Policy(exclude=exclude, only=only, most_specific=most_specific, max=max)
    settings = reading_settings(classifier, settings)
    choices: dict[str, Any] = {
        "top": top,
        "cutoff": cutoff,
        "policy": policy,
        "precision": precision,
        "confidence": confidence,
        "back_off": back_off,
        "run_feature": named_runs(run_feature, settings),
    }
    suggest: Callable[..., Iterator[Suggestions]] = partial(
        classifier.suggest, explain=explain, label_language=label_language, **choices
    )
    if chosen in FORMS:
        require("pymarc", "catalogue")
        from mltc_toolkit.formats.marc.enriching import Suggester, write_suggested
        from mltc_toolkit.formats.marc.provenance import Signature
        from mltc_toolkit.model.folder import read_manifest

        is_ranking = top is not None or cutoff is not None
        suggester = Suggester(
            thesaurus=classifier.thesaurus_,
            suggest=suggest,
            signature=Signature(model.resolve().name, read_manifest(model).identity),
            probabilities=hasattr(classifier, "predict_proba"),
            scope=policy.rules(classifier.thesaurus_).allowed,
            language=label_language,
            holds_unlikely=not is_ranking and precision is None and back_off is None,
            holds_doubted=not is_ranking,
        )
        files = [InputFile(path, settings) for path in documents]
        write_suggested(files, output, FORMS[chosen], suggester)
    elif chosen == "trec":
        runs = classifier.rank(
            read_documents(documents, settings, classifier.thesaurus_), **choices
        )
        with open_output(output) as stream:
            stream.writelines(map(run_lines, runs))
    else:
        found = suggest(read_documents(documents, settings, classifier.thesaurus_))
        {**WRITERS, "table": _write_table}[chosen](found, output, explain)


def _load(folder: Path, jobs: int, scheduler: str | None) -> "Classifier":
    """`Classifier.load`, with other cores unpacking the model while this one imports the code."""
    from mltc_toolkit.model.folder import read_version

    stored = read_version(folder, meanwhile=partial(import_module, "mltc_toolkit.model.classifier"))
    from mltc_toolkit.model.classifier import Classifier
    from mltc_toolkit.model.fitted import Model

    return Classifier._of(Model.load(folder, jobs, stored=stored), scheduler)


def _format_of(output: Path | None, first_input: InputFile) -> str:
    from mltc_toolkit.formats.marc.forms import marc_form

    if output is None or is_stdout(output):
        return "table" if sys.stdout.isatty() else "jsonl"
    suffix = Path(output.name.lower().removesuffix(".gz")).suffix
    if suffix in _MISLEADING:
        raise MltcError(
            f"predict writes no {suffix} file. Name the output .csv, .xlsx, .jsonl or .trec, "
            "or for MARC records .mrc or .xml."
        )
    # Looking into a pipe would use up its start.
    if suffix == ".json" and first_input.path.is_file() and marc_form(first_input):
        return "marcjson"
    return _EXTENSIONS.get(suffix, "jsonl")


def _write_table(documents: Iterable[Suggestions], output: Destination, explained: bool) -> None:
    with open_output(output) as stream:
        for document in documents:
            lines = map(printable, _table_lines(document))
            stream.write("\n".join(lines) + "\n\n")


def _table_lines(document: Suggestions) -> Iterator[str]:
    from mltc_toolkit.formats.runs.suggestions import reasons

    yield document.id
    width = max((len(label.name) for label in document.labels), default=0)
    for label in document.labels:
        identifier = "" if label.id == label.name else label.id
        yield f"  {label.score:5.3f}  {label.name:{width}}  {identifier}".rstrip()
        why = reasons(label.explanation) if label.explanation else {}
        yield from (f"         {kind + ':':9} {text}" for kind, text in why.items() if text)
