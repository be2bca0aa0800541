"""Puts the routes, the pages and the guards together."""

import asyncio
import mimetypes
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from mltc_toolkit import __version__
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.server import annif_api, explain_api, monitoring
from mltc_toolkit.server.guard import CONTENT_POLICY, Guard, HeadAsGet
from mltc_toolkit.server.limits import BodyLimits, Limits
from mltc_toolkit.server.monitoring import AccessLog, Metrics, Monitor
from mltc_toolkit.server.problems import DOCUMENTED, report_problems
from mltc_toolkit.server.reloading import Projects
from mltc_toolkit.server.reviews import (
    batches_api,
    downloads_api,
    imports_api,
    records_api,
    uploads_api,
)
from mltc_toolkit.server.reviews.access import Access
from mltc_toolkit.server.reviews.database import Database
from mltc_toolkit.server.workers import Lanes

_STATIC = Path(__file__).parent / "static"


def create_app(
    projects: Projects,
    reviews: Database,
    *,
    settings: Settings,
    limits: Limits,
    access: Access,
    hosts: Collection[str] | None,
    origins: Sequence[str],
    learns: bool,
    logs: bool,
) -> FastAPI:
    """`hosts` is `Guard`'s. Pages from `origins` may call the API, except for the reviews."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        watching = asyncio.create_task(projects.watch())
        yield
        watching.cancel()

    app = FastAPI(
        title=annif_api.TITLE,
        version=__version__,
        openapi_url="/v1/openapi.json",
        docs_url=None,  # FastAPI's pages load their scripts from outside
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        lifespan=lifespan,
    )
    state = app.state
    state.projects = projects
    state.reviews = reviews
    state.access = access
    state.learns = learns
    state.limits = limits
    state.workers = Lanes(settings.cores)
    state.metrics = Metrics(projects)
    review_apis = batches_api, uploads_api, downloads_api, records_api, imports_api
    for api in (annif_api, explain_api, *review_apis):
        app.include_router(api.router, prefix="/v1", responses=DOCUMENTED)
    app.include_router(monitoring.router)
    _add_pages(app)
    report_problems(app)

    # A request passes these from the last to the first.
    app.add_middleware(HeadAsGet)
    app.add_middleware(BodyLimits, limits)
    app.add_middleware(Guard, hosts)
    if origins:
        app.add_middleware(CORSMiddleware, allow_origins=origins, allow_methods=["GET", "POST"])
    app.add_middleware(Monitor, projects, state.metrics, AccessLog() if logs else None)
    return app


def _add_pages(app: FastAPI) -> None:
    # Windows's registry may call scripts plain text, which browsers refuse to run.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static/swagger-ui", StaticFiles(packages=[("fastapi_swagger", "resources")]))
    app.mount("/static", StaticFiles(directory=_STATIC))

    @app.get("/", include_in_schema=False)
    async def review_page() -> FileResponse:
        return FileResponse(_STATIC / "review.html")

    @app.get("/v1/ui/", include_in_schema=False)
    async def api_page() -> FileResponse:
        # Swagger UI makes HTML of the routes' descriptions, which trusted types would forbid.
        return FileResponse(
            _STATIC / "api.html", headers={"Content-Security-Policy": CONTENT_POLICY}
        )
