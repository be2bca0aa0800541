"""Puts the routes, the pages and the guard together."""

import mimetypes
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

import anyio.to_thread
from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from mltc_toolkit import __version__
from mltc_toolkit.server import annif_api, review_api
from mltc_toolkit.server.guard import Guard
from mltc_toolkit.server.problems import DOCUMENTED, report_problems
from mltc_toolkit.server.project import Project

_STATIC = Path(__file__).parent / "static"


def create_app(
    projects: Mapping[str, Project],
    *,
    max_bytes: int,
    hosts: Collection[str] | None,
    origins: Sequence[str],
    threads: int,
) -> FastAPI:
    """`max_bytes` and `hosts` are `Guard`'s. Pages from `origins` may call the API."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        # Further requests wait their turn, which bounds the memory that the models work in.
        anyio.to_thread.current_default_thread_limiter().total_tokens = threads
        yield

    app = FastAPI(
        title=annif_api.TITLE,
        version=__version__,
        openapi_url="/v1/openapi.json",
        docs_url=None,  # FastAPI's pages load their scripts from outside
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        lifespan=lifespan,
    )
    app.state.projects = projects
    for router in (annif_api.router, review_api.router):
        app.include_router(router, prefix="/v1", responses=DOCUMENTED)
    _add_pages(app)
    report_problems(app)
    app.add_middleware(Guard, max_bytes=max_bytes, hosts=hosts)
    if origins:
        app.add_middleware(CORSMiddleware, allow_origins=origins, allow_methods=["GET", "POST"])
    return app


def _add_pages(app: FastAPI) -> None:
    # Windows's registry may call scripts plain text, which browsers refuse to run.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", StaticFiles(directory=_STATIC))

    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    async def review_page() -> FileResponse:
        return FileResponse(_STATIC / "review.html")

    @app.get("/v1/ui/", include_in_schema=False)
    async def api_page() -> FileResponse:
        return FileResponse(_STATIC / "api.html")
