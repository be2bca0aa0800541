"""`mltc-toolkit experiment f1`."""

from pathlib import Path
from typing import Annotated

import typer

from mltc_toolkit.cli.common import Common, ThesaurusFile, optional_thesaurus
from mltc_toolkit.cli.terminal import print_table
from mltc_toolkit.core.errors import InputError, MltcError


def experiment_f1(
    train: Annotated[Path, typer.Argument(help="Labelled documents to learn from.")],
    test: Annotated[Path, typer.Argument(help="Labelled documents to score.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where the tables go.")
    ],
    thesaurus: ThesaurusFile = None,
    methods: Annotated[
        str, typer.Option(metavar="NAME,...", help="The models to compare.")
    ] = "br,pcc,crf,cbm",
    paper: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Show the paper's figures for bibtex, imdb, ohsumed, rcv1, wise or wipo, or none. "
            "By default, the one that TRAIN or its folder is named after.",
        ),
    ] = None,
    *,
    common: Common,
) -> None:
    """Wang et al.'s study: instance F1 of each label-set model under each choice of stages."""
    from mltc_toolkit.experiments import f1, f1_paper
    from mltc_toolkit.formats import read_documents

    names = [name.strip() for name in methods.split(",")]
    for name in names:
        _check("--methods", name, [method.name for method in f1.METHODS])
    paper = paper.lower() if paper else f1_paper.data_set_of(train)
    _check("--paper", paper or "none", [*f1_paper.INSTANCE_F1, "none"])
    chosen = [method for method in f1.METHODS if method.name in names]
    settings = common.settings(["analyzer", *chosen])
    concepts = optional_thesaurus(thesaurus, settings)
    train_documents = list(read_documents(train, settings, concepts))
    test_documents = list(read_documents(test, settings, concepts))
    try:
        output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(output, None, f"cannot be made a folder: {error.strerror}") from error

    tables = f1.run_study(train_documents, test_documents, concepts, settings, names, paper)
    f1.write_tables(tables, output)
    for table in tables:
        print_table(table.columns, table.texts(), title=table.title)
        print()


def _check(flag: str, value: str, known: list[str]) -> None:
    if value not in known:
        raise MltcError(f"{flag} does not take '{value}'. Known: {', '.join(known)}.")
