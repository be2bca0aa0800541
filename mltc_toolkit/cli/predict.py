import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal, TextIO

import typer

from mltc_toolkit.cli.common import (
    Common,
    Documents,
    ModelFolder,
    Output,
    Scheduler,
    in_language_of,
)
from mltc_toolkit.cli.policy import Exclude, Max, MostSpecific, Only
from mltc_toolkit.cli.terminal import printable
from mltc_toolkit.core.suggestion import Suggestions
from mltc_toolkit.errors import MltcError
from mltc_toolkit.files.output import is_stdout, open_output

_EXTENSIONS = {".trec": "trec", ".run": "trec", ".csv": "csv", ".txt": "table"}
_MISLEADING = (".tsv", ".xlsx", ".xls", ".xml", ".html", ".zip")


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
    explain: Annotated[
        bool,
        typer.Option("--explain", help="Add the features, words and documents behind each label."),
    ] = False,
    format: Annotated[
        Literal["trec", "jsonl", "csv", "table"] | None,
        typer.Option(help="Default: by the output's extension; a table on a terminal, else jsonl."),
    ] = None,
    exclude: Exclude = None,
    only: Only = None,
    most_specific: MostSpecific = False,
    max: Max = None,
    scheduler: Scheduler = None,
    output: Output = None,
    *,
    common: Common,
) -> None:
    """Assign labels to documents."""
    from mltc_toolkit.formats import read_documents
    from mltc_toolkit.formats.runs.suggestions import WRITERS
    from mltc_toolkit.model.classifier import Classifier
    from mltc_toolkit.postprocess.policy import Policy

    chosen = format or _format_of(output)
    if explain and chosen == "trec":
        raise MltcError(
            "A TREC run has no place for explanations. Use --format jsonl, csv or table."
        )
    settings = common.settings()
    policy = Policy(exclude=exclude, only=only, most_specific=most_specific, max=max)
    classifier = Classifier.load(model, jobs=settings.jobs, scheduler=scheduler)
    stream = read_documents(documents, in_language_of(classifier, settings), classifier.thesaurus_)
    found = classifier.suggest(stream, top=top, cutoff=cutoff, explain=explain, policy=policy)
    with open_output(output) as destination:
        {**WRITERS, "table": _write_table}[chosen](found, destination, explain)


def _format_of(output: Path | None) -> str:
    if output is None or is_stdout(output):
        return "table" if sys.stdout.isatty() else "jsonl"
    suffix = Path(output.name.lower().removesuffix(".gz")).suffix
    if suffix in _MISLEADING:
        raise MltcError(f"predict writes no {suffix} file. Name the output .csv, .jsonl or .trec.")
    return _EXTENSIONS.get(suffix, "jsonl")


def _write_table(documents: Iterable[Suggestions], stream: TextIO, explained: bool) -> None:
    from mltc_toolkit.formats.runs.suggestions import reasons

    for document in documents:
        lines = [document.id]
        width = max((len(label.name) for label in document.labels), default=0)
        for label in document.labels:
            identifier = "" if label.id == label.name else label.id
            lines.append(f"  {label.score:5.3f}  {label.name:{width}}  {identifier}".rstrip())
            why = reasons(label.explanation) if label.explanation else {}
            lines += [f"         {kind + ':':9} {text}" for kind, text in why.items() if text]
        stream.write(printable("\n".join(lines)) + "\n\n")
