from pathlib import Path
from typing import Annotated

import typer

from mltc_toolkit.cli.common import Common
from mltc_toolkit.core.progress import log
from mltc_toolkit.errors import require


def serve(
    models: Annotated[
        list[Path],
        typer.Argument(
            metavar="MODEL...", help="Folders that `fit` wrote; each name is a project id."
        ),
    ],
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen; 0.0.0.0 is everywhere.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free port.")] = 5000,
    max_request: Annotated[
        int, typer.Option(metavar="MB", min=1, help="Refuse larger requests.")
    ] = 10,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Answer to this name, such as a proxy's. Repeatable."),
    ] = None,
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(metavar="URL", help="Let this site's pages call the API. Repeatable."),
    ] = None,
    *,
    common: Common,
) -> None:
    """Start the review page and a REST API that Annif's clients speak."""
    require("fastapi", "serve")
    require("uvicorn", "serve")
    from mltc_toolkit.server.app import create_app
    from mltc_toolkit.server.guard import host_name, is_loopback
    from mltc_toolkit.server.listening import listen, server_for, url_of
    from mltc_toolkit.server.project import load_projects

    settings = common.settings()
    with listen(host, port) as listener:
        is_local = is_loopback(listener.getsockname()[0])
        names = {host_name(name) for name in (host, *(allow_host or []))}
        projects = load_projects(models)
        app = create_app(
            projects,
            max_bytes=max_request * 1_000_000,
            hosts=names if is_local or allow_host else None,
            origins=[origin.rstrip("/") for origin in allow_origin or []],
            threads=settings.cores,
        )
        if not is_local:
            log.warning("Anyone who can reach this port can use the models: there is no login.")
        url = url_of(listener)
        print(f"Review page: {url}\nREST API:    {url}v1/ui/", flush=True)
        log.info("Serving %s. Press Ctrl-C to stop.", ", ".join(projects))
        server_for(app).run([listener])
