"""What the commands that read runs share."""

from pathlib import Path
from typing import Annotated

import typer

RunFile = Annotated[
    Path, typer.Argument(metavar="RUN", help="A TREC run or suggestions; - is standard input.")
]
DevRun = Annotated[
    Path | None,
    typer.Option(
        metavar="RUN", help="The same system's run on labelled documents it was not trained on."
    ),
]
DevGold = Annotated[
    Path | None,
    typer.Option(metavar="GOLD", help="The dev run's labels: labelled documents or qrels."),
]
RunFeature = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=RUN",
        help="Another system's run on these documents, whose scores are a feature. Repeatable.",
    ),
]
