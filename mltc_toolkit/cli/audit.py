from pathlib import Path
from typing import Annotated

import typer

from mltc_toolkit.cli.common import Common, Documents, Output, ThesaurusFile


def audit(
    documents: Documents,
    thesaurus: ThesaurusFile = None,
    share: Annotated[
        float,
        typer.Option(metavar="S", help="Each list is at most this share of the assigned labels."),
    ] = 0.15,
    batch: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE.jsonl", help="Also write the records with findings, for the review desk."
        ),
    ] = None,
    output: Output = None,
    *,
    common: Common,
) -> None:
    """List the labels of a catalogue that are probably wrong, and those probably missing.

    Each record is judged by a model that has not seen it. The output is CSV, or xlsx if so named.
    """
    from mltc_toolkit.stages.audit import audit

    audit(
        documents,
        thesaurus=thesaurus,
        share=share,
        output=output or "-",
        batch=batch,
        **common.shared(),
    )
