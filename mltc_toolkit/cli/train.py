"""`mltc-toolkit train`."""

from pathlib import Path
from typing import Annotated

import typer

from mltc_toolkit.cli.common import Common, Output
from mltc_toolkit.cli.terminal import print_table

LetorRows = Annotated[
    Path, typer.Argument(metavar="LETOR", help="Rows of features; - is standard input.")
]
RankLibJar = Annotated[
    Path | None, typer.Option(metavar="JAR", help="RankLib's jar, in place of the installed one.")
]


def train(
    letor: LetorRows,
    ranker: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="adarank, svmrank, lambdamart, gbdt, gbdt-mlp, ranklib:NAME or a plugin's.",
        ),
    ] = "adarank",
    features: Annotated[
        str | None,
        typer.Option(
            metavar="ID|NAME,...",
            help="Train on these alone: ids, ranges, names or sets. A minus sign excludes, as in "
            "`1-12,-7` or `strong,-names`.",
            show_default="all",
        ),
    ] = None,
    validation: Annotated[
        Path | None, typer.Option(metavar="LETOR", help="Keep the model that does best on these.")
    ] = None,
    ranklib_jar: RankLibJar = None,
    output: Output = None,
    *,
    common: Common,
) -> None:
    """Train a ranker on a LETOR file, and show what each feature counts for."""
    from mltc_toolkit.formats.files.output import is_stdout
    from mltc_toolkit.stages.train import train

    trained = train(
        letor,
        ranker=ranker,
        features=features,
        validation=validation,
        ranklib_jar=ranklib_jar,
        output=output or "-",
        **common.shared(),
    )
    if trained.weights and not common.quiet:
        print_table(["Id", "Feature", "Weight"], trained.weight_rows(), stderr=is_stdout(output))
