"""`mltc-toolkit split`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from mltc_toolkit.cli.common import Common, Documents, ThesaurusFile


def split(
    documents: Documents,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where the three parts go.")
    ],
    by: Annotated[
        Literal["date", "random"],
        typer.Option(help="Without dates, `date` keeps the files' order."),
    ] = "date",
    thesaurus: ThesaurusFile = None,
    *,
    common: Common,
) -> None:
    """Cut documents into `profiles` (the oldest 70%), `train` and `test`."""
    from mltc_toolkit.stages.split import split

    split(documents, by=by, thesaurus=thesaurus, output=output, **common.shared())
