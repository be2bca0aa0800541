"""`convert`: any format that is read, to the toolkit's own."""

import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from mltc_toolkit.cli.common import Common, Output, ThesaurusFile, optional_thesaurus
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.formats.files.names import extension

#: Names for an output that would promise another format.
_OTHER_FORMATS = re.compile(r"\.(csv|tsv|xlsx|xml|ttl|rdf|nt|arff|zip|parquet|ris|mrc)")


class Kind(StrEnum):
    documents = "documents"
    thesaurus = "thesaurus"


def convert(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="Files, folders or archives; - is standard input."),
    ],
    kind: Annotated[
        Kind | None,
        typer.Option(help="What the files hold: documents, unless the format rules that out."),
    ] = None,
    thesaurus: ThesaurusFile = None,
    output: Output = None,
    *,
    common: Common,
) -> None:
    """Rewrite documents or a thesaurus as JSON Lines, and show what was understood.

    An output named `.qrels` gets the documents' labels as qrels. With `--thesaurus`, labels are
    checked against it and each concept gets one spelling.
    """
    from mltc_toolkit.formats import conversion
    from mltc_toolkit.formats.files.opening import InputFile

    settings = common.settings()
    if output and _OTHER_FORMATS.fullmatch(extension(output)):
        raise MltcError(
            f"convert writes JSON Lines or qrels, which {output} would not suggest. "
            "Name the output .jsonl or .qrels."
        )
    inputs = [InputFile(path, settings) for path in files]
    if kind is Kind.documents or (kind is None and not conversion.holds_only_concepts(inputs[0])):
        concepts = optional_thesaurus(thesaurus, settings)
        conversion.convert_documents(inputs, output, settings, concepts)
    elif thesaurus is not None:
        raise MltcError("--thesaurus goes with documents. To convert a thesaurus, leave it out.")
    else:
        conversion.convert_thesaurus(inputs, output, settings)
