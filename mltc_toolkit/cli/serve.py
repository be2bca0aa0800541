from functools import partial
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Annotated, Any

import typer

from mltc_toolkit.cli.common import Common
from mltc_toolkit.cli.policy import Exclude, Max, MostSpecific, Only
from mltc_toolkit.core.errors import MltcError, require
from mltc_toolkit.core.progress import log

_SHORTEST_TOKEN = 16


def _reviews_flag(help: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel="Reviews", **more)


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
    timeout: Annotated[
        int, typer.Option(metavar="SECONDS", min=1, help="Close connections that stall this long.")
    ] = 30,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Answer to this name, such as a proxy's. Repeatable."),
    ] = None,
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(metavar="URL", help="Let this site's pages ask for suggestions. Repeatable."),
    ] = None,
    reviews: Annotated[
        Path | None,
        _reviews_flag(
            "Where reviews are kept. Default: in your data folder.",
            metavar="FILE.sqlite",
            envvar="MLTC_REVIEWS",
        ),
    ] = None,
    max_upload: Annotated[int, _reviews_flag("Refuse larger uploads.", metavar="MB", min=1)] = 50,
    learn: Annotated[
        bool, _reviews_flag("Keep what Annif's `learn` route is sent, as reviews.", "--learn")
    ] = False,
    token_file: Annotated[
        Path | None, _reviews_flag("Reviews need the token in this file.", metavar="FILE")
    ] = None,
    user_header: Annotated[
        str | None,
        _reviews_flag("Reviews need a user whom a proxy names in this header.", metavar="NAME"),
    ] = None,
    proxy: Annotated[
        list[str] | None,
        _reviews_flag("That proxy, if it is on another machine. Repeatable.", metavar="ADDRESS"),
    ] = None,
    exclude: Exclude = None,
    only: Only = None,
    most_specific: MostSpecific = False,
    max: Max = None,
    *,
    common: Common,
) -> None:
    """Start the review desk and a REST API that Annif's clients speak."""
    for module in ("fastapi", "uvicorn", "fastapi_swagger", "platformdirs", "prometheus_client"):
        require(module, "serve")
    from mltc_toolkit.runs.postprocess.policy import Policy
    from mltc_toolkit.server.app import create_app
    from mltc_toolkit.server.guard import host_name, is_loopback
    from mltc_toolkit.server.limits import Limits
    from mltc_toolkit.server.listening import listen, server_for, url_of
    from mltc_toolkit.server.reloading import Projects
    from mltc_toolkit.server.reviews import owners
    from mltc_toolkit.server.reviews.access import Access
    from mltc_toolkit.server.reviews.database import Database, default_path

    settings = common.settings()
    policy = partial(Policy, exclude=exclude, only=only, most_specific=most_specific, max=max)
    with listen(host, port) as listener:
        is_local = is_loopback(listener.getsockname()[0])
        if user_header and not (is_local or allow_host):
            raise MltcError("Off loopback, --user-header needs --allow-host with the proxy's name.")
        access = Access(
            is_private=is_local and not allow_host,
            token=_read_token(token_file) if token_file else "",
            user_header=user_header or "",
            proxies=list(map(_network, proxy or [])),
        )
        names = {host_name(name) for name in (host, *(allow_host or []))}
        projects = Projects(models, policy, settings)
        database = Database(reviews or default_path())
        app = create_app(
            projects,
            database,
            settings=settings,
            limits=Limits(
                request_bytes=max_request * 10**6, upload_bytes=max_upload * 10**6, timeout=timeout
            ),
            access=access,
            hosts=names if is_local or allow_host else None,
            origins=[origin.rstrip("/") for origin in allow_origin or []],
            learns=learn,
            logs=not common.quiet,
        )
        if not is_local:
            log.warning("Anyone who can reach this port can ask the models for suggestions.")
        if not (access.is_private or token_file or user_header):
            log.info("Reviews are off: for other machines they need --token-file or --user-header.")
        elif fault := database.fault():
            log.warning("%s. Suggestions still work; --reviews names another file.", fault)
        else:
            log.info("Reviews are kept in %s.", database.path)
            owners.settle(database, projects.by_id.values())
        url = url_of(listener)
        print(f"Review page: {url}\nREST API:    {url}v1/ui/", flush=True)
        log.info("Serving %s. Press Ctrl-C to stop.", ", ".join(projects.by_id))
        server_for(app, timeout).run([listener])


def _read_token(path: Path) -> str:
    from mltc_toolkit.formats.files.opening import InputFile

    file = InputFile(path)
    token = file.read().strip()
    if len(token) < _SHORTEST_TOKEN or not all("!" <= character <= "~" for character in token):
        cause = f"a token is one word of at least {_SHORTEST_TOKEN} ASCII characters"
        raise file.error(None, cause, "Make one with: openssl rand -hex 24")
    return token


def _network(address: str) -> IPv4Network | IPv6Network:
    try:
        return ip_network(address, strict=False)
    except ValueError as error:
        raise MltcError(f"--proxy takes an IP address or a network, not '{address}'.") from error
