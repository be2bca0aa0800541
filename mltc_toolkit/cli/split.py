from pathlib import Path
from typing import Annotated, Literal

import typer

from mltc_toolkit.cli.common import Common, Documents, ThesaurusFile, optional_thesaurus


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
    import random

    from mltc_toolkit.core.corpus import oldest_first, split_profiles
    from mltc_toolkit.core.labels import match_labels
    from mltc_toolkit.core.progress import log
    from mltc_toolkit.errors import MltcError
    from mltc_toolkit.files.output import check_not_input
    from mltc_toolkit.formats import read_documents
    from mltc_toolkit.formats.documents.writing import write_documents

    settings = common.settings()
    concepts = optional_thesaurus(thesaurus, settings)
    corpus = list(read_documents(documents, settings, concepts))
    match_labels(corpus, concepts, settings)  # only to report the labels that the thesaurus lacks
    if len(corpus) < 4:
        raise MltcError(f"Three parts take at least 4 documents, and there are {len(corpus)}.")
    if by == "random":
        random.Random(settings.seed).shuffle(corpus)
    else:
        corpus = oldest_first(corpus)
    profiles, rest = split_profiles(corpus)
    parts = {"profiles": profiles, "train": rest[::2], "test": rest[1::2]}
    for name in parts:
        check_not_input(output / f"{name}.jsonl", documents)
    for name, part in parts.items():
        write_documents(part, output / f"{name}.jsonl")
        log.info("%s: %d documents", output / f"{name}.jsonl", len(part))
