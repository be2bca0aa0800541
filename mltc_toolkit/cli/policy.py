"""The flags that say which labels may be assigned: an indexing policy, and how sure to be."""

from typing import Annotated, Any

import typer


def _flag(name: str, help: str, **more: Any) -> Any:
    return typer.Option(name, help=help, rich_help_panel="Indexing policy", **more)


Exclude = Annotated[
    list[str] | None,
    _flag(
        "--exclude",
        "Never assign this branch, scheme, collection or type; @FILE lists them. Repeatable.",
        metavar="CONCEPT",
    ),
]
Only = Annotated[
    list[str] | None,
    _flag("--only", "Assign only these, given as for --exclude. Repeatable.", metavar="CONCEPT"),
]
MostSpecific = Annotated[
    bool, _flag("--most-specific", "Drop a label if a narrower one is assigned too.")
]
Max = Annotated[int | None, _flag("--max", "Assign at most N labels.", metavar="N", min=1)]
Precision = Annotated[
    float | None,
    typer.Option(
        metavar="P", help="Give only labels of which this share is right, with confidence."
    ),
]
Confidence = Annotated[
    float, typer.Option(metavar="C", help="How sure it must be that a precision is met.")
]
BackOff = Annotated[
    float | None,
    typer.Option(
        metavar="P", help="Give the most specific class that is right with this probability."
    ),
]
SetMeasure = Annotated[
    str | None,
    typer.Option(
        "--measure",
        metavar="NAME",
        help="Choose label sets for the best F1 (by document), microF1 or accuracy.",
        show_default="by how many labels the documents have",
    ),
]
