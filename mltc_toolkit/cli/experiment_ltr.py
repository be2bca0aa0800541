"""`mltc-toolkit experiment ltr`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from mltc_toolkit.cli.common import Common, Documents, ThesaurusFile, optional_thesaurus
from mltc_toolkit.cli.runs import RunFeature
from mltc_toolkit.cli.terminal import print_table
from mltc_toolkit.core.errors import require
from mltc_toolkit.core.progress import log

_FILES_NAMED = 3


def experiment_ltr(
    documents: Documents,
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="FOLDER", help="Where the study goes, or resumes from."
        ),
    ],
    thesaurus: ThesaurusFile = None,
    methods: Annotated[
        str, typer.Option(metavar="NAME,...", help="The methods to compare, plugins' too.")
    ] = "svm,jex,bm25-titles,ltr-lean,ltr,stack",
    rankers: Annotated[
        str, typer.Option(metavar="NAME,...", help="Rankers to try on ltr's features, or ''.")
    ] = "svmrank,lambdamart",
    features: Annotated[
        str, typer.Option(metavar="NAME,...", help="Also run ltr with these features added.")
    ] = "",
    run_feature: RunFeature = None,
    *,
    common: Common,
) -> None:
    """Azarbonyad et al.'s study: learning to rank against its baselines, with a report."""
    from mltc_toolkit.experiments.folder import earlier_outputs
    from mltc_toolkit.experiments.ltr.study import run_study
    from mltc_toolkit.experiments.ltr.systems import Choice
    from mltc_toolkit.formats import read_documents
    from mltc_toolkit.formats.runs.given import named_runs

    require("matplotlib", "report")
    choice = Choice(_names(methods), _names(rankers), _names(features))
    settings = common.settings(choice.scope())
    runs = named_runs(run_feature, settings)
    systems = replace(choice, runs=list(runs)).systems(settings)
    earlier_outputs(output)  # refuses an unsuitable folder before the documents are read
    concepts = optional_thesaurus(thesaurus, settings)
    corpus = list(read_documents(documents, settings, concepts))

    report = run_study(corpus, concepts, systems, settings, output, _source(documents), runs)
    table = report.tables()["plain"]
    print_table(table.columns, table.texts(), title=table.title)
    print(table.note)
    log.info("Wrote %s.", output / "report.html")


def _names(flag: str) -> list[str]:
    """The distinct names in a flag's comma-separated text."""
    from mltc_toolkit.stages.inputs import listed

    return list(dict.fromkeys(listed(flag)))


def _source(paths: list[Path]) -> str:
    names = ["standard input" if str(path) == "-" else path.resolve().name for path in paths]
    listed = ", ".join(names[:_FILES_NAMED])
    others = len(names) - _FILES_NAMED
    return f"{listed} and {others:,} more" if others > 0 else listed
