from typing import Annotated

import typer

from mltc_toolkit.cli.common import Common, ModelFolder
from mltc_toolkit.core.progress import log


def rollback(
    model: ModelFolder,
    to: Annotated[
        int | None,
        typer.Option(metavar="VERSION", help="One that `info` lists. Default: the previous one."),
    ] = None,
    *,
    common: Common,
) -> None:
    """Return a model to the version before its last fit, update or calibrate."""
    from mltc_toolkit.model import folder

    folder.check_model(model)
    with folder.reserved(model):
        left = folder.read_manifest(model).current.number
        reached = folder.rollback(model, to)
    log.info("%s is at version %d. To undo that: rollback --to %d", model, reached, left)
