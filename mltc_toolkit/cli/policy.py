"""The flags of an indexing policy, for every command that assigns labels."""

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
