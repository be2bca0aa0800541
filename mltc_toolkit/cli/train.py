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
    Path | None, typer.Option(metavar="JAR", help="RankLib's jar, if not MLTC_RANKLIB_JAR.")
]


def train(
    letor: LetorRows,
    ranker: Annotated[
        str,
        typer.Option(
            metavar="NAME", help="adarank, svmrank, lambdamart, gbdt, ranklib:NAME or a plugin's."
        ),
    ] = "adarank",
    validation: Annotated[
        Path | None, typer.Option(metavar="LETOR", help="Keep the model that does best on these.")
    ] = None,
    ranklib_jar: RankLibJar = None,
    output: Output = None,
    *,
    common: Common,
) -> None:
    """Train a ranker on a LETOR file, and show what each feature counts for."""
    from mltc_toolkit.core.progress import log
    from mltc_toolkit.files.opening import InputFile
    from mltc_toolkit.files.output import is_stdout
    from mltc_toolkit.formats.features.letor import Letor, LetorFile
    from mltc_toolkit.java.installation import using_ranklib_jar
    from mltc_toolkit.rankers.saved import SavedRanker, conformed
    from mltc_toolkit.registry import registry

    settings = common.settings([f"ranker/{ranker}", Letor])

    def graded_rows(path: Path) -> LetorFile:
        rows = LetorFile.read(InputFile(path, settings), settings)
        rows.check_graded()
        return rows

    with using_ranklib_jar(ranklib_jar):
        learner = registry.create("ranker", ranker, settings)
        rows = graded_rows(letor)
        table, names = rows.table, rows.table.feature_names
        learner.train(table, conformed(graded_rows(validation), names) if validation else None)
    SavedRanker(learner, names).save(output)

    shape = f"{len(table):,} documents, {len(table.values):,} rows and {len(names)} features"
    log.info("Trained %s on %s.", ranker, shape)
    if (weights := learner.weights()) is not None and not common.quiet:
        used = [
            (rows.first_id + i, names[i], float(weights[i])) for i in weights.nonzero()[0].tolist()
        ]
        used.sort(key=lambda row: -abs(row[2]))
        print_table(["Id", "Feature", "Weight"], used, stderr=is_stdout(output))
