"""What an operator sees: the access log, `/health` and `/metrics`."""

import os
import queue
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from http import HTTPMethod
from typing import Literal
from urllib.parse import quote

import prometheus_client as prometheus
from fastapi import APIRouter, Request, Response
from prometheus_client.core import GaugeMetricFamily, Metric
from pydantic import BaseModel, Field
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mltc_toolkit.server.reloading import Projects

router = APIRouter(tags=["Operations"])
_STDERR = 2
_MAX_UNWRITTEN_LINES = 10_000


class Health(BaseModel):
    status: Literal["ok", "degraded"]
    projects: dict[str, Literal["ok", "stale"]] = Field(
        description="A stale model serves on, because what its folder now holds does not load."
    )
    reviews: Literal["ok", "unavailable"] = Field(description="Whether a verdict can be written.")


@router.get("/health")
def show_health(request: Request) -> Health:
    """The status is 200 for as long as the server can suggest labels."""
    projects = request.app.state.projects
    has_reviews = not request.app.state.reviews.fault()
    return Health(
        status="ok" if has_reviews and not projects.stale else "degraded",
        projects={name: "stale" if name in projects.stale else "ok" for name in projects.by_id},
        reviews="ok" if has_reviews else "unavailable",
    )


@router.get("/metrics", response_class=Response)
def show_metrics(request: Request) -> Response:
    """Counts and times, in Prometheus's text format."""
    text = prometheus.generate_latest(request.app.state.metrics.registry)
    return Response(text, media_type="text/plain; version=0.0.4")


class Metrics:
    def __init__(self, projects: Projects) -> None:
        self._projects = projects
        self.registry = registry = prometheus.CollectorRegistry()
        self.requests = prometheus.Counter(
            "mltc_requests", "Requests answered", ["method", "route", "status"], registry=registry
        )
        self.seconds = prometheus.Histogram(
            "mltc_request_duration_seconds", "Time to answer", ["route"], registry=registry
        )
        self.in_progress = prometheus.Gauge(
            "mltc_requests_in_progress", "Requests not yet answered", registry=registry
        )
        prometheus.ProcessCollector(registry=registry)
        registry.register(self)

    def collect(self) -> Iterator[Metric]:
        modified = GaugeMetricFamily(
            "mltc_model_modified_timestamp_seconds", "Its last fit or update", labels=["project"]
        )
        stale = GaugeMetricFamily(
            "mltc_model_stale", "1 if its changed folder does not load", labels=["project"]
        )
        for name, project in self._projects.by_id.items():
            modified.add_metric([name], project.modified.timestamp())
            stale.add_metric([name], name in self._projects.stale)
        yield from (modified, stale)


class AccessLog:
    """Writes to standard error. If nobody reads that, lines are dropped and no request waits."""

    def __init__(self) -> None:
        self._lines: queue.Queue[str] = queue.Queue(_MAX_UNWRITTEN_LINES)
        threading.Thread(target=self._write_lines, daemon=True).start()

    def add(self, *fields: object) -> None:
        with suppress(queue.Full):
            self._lines.put_nowait(" ".join(map(str, fields)) + "\n")

    def _write_lines(self) -> None:
        with suppress(OSError):
            while True:
                os.write(_STDERR, self._lines.get().encode())


@dataclass
class Monitor:
    """Counts and logs each request by its route, since paths and queries hold users' words."""

    app: ASGIApp
    projects: Projects
    metrics: Metrics
    log: AccessLog | None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        start = time.perf_counter()
        status = 500

        async def send_and_note(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            with self.metrics.in_progress.track_inprogress():
                await self.app(scope, receive, send_and_note)
        finally:
            self._record(scope, status, time.perf_counter() - start)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "-"
        route = getattr(scope.get("route"), "path", "-")
        if scope["path"].startswith("/static/"):
            route = "/static"
        elif scope["path"].startswith("/v1/") and route != "-":
            route = "/v1" + route.removeprefix("/v1")  # a route may not know its router's prefix
        if (project := scope.get("path_params", {}).get("project_id")) in self.projects.by_id:
            route = route.replace("{project_id}", quote(project))
        self.metrics.requests.labels(method, route, status).inc()
        self.metrics.seconds.labels(route).observe(seconds)
        if self.log:
            now = datetime.now(UTC).isoformat(timespec="milliseconds")
            self.log.add(now, scope["client"][0], method, route, status, f"{seconds * 1000:.0f}ms")
