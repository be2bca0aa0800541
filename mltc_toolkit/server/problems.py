"""Errors as Annif reports them: `application/problem+json` (RFC 9457)."""

from collections.abc import Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException as AnyHTTPException
from starlette.requests import ClientDisconnect

from mltc_toolkit.core.errors import MltcError

_MEDIA_TYPE = "application/problem+json"
_FIELDS = {"type": "string", "title": "string", "status": "integer", "detail": "string"}
_SCHEMA = {"type": "object", "properties": {name: {"type": of} for name, of in _FIELDS.items()}}

#: The error responses, for the OpenAPI document.
DOCUMENTED: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": "The request is refused", "content": {_MEDIA_TYPE: {"schema": _SCHEMA}}}
}


class Problem(HTTPException):
    """A refusal. Its title is the status's usual name, unless it has one of its own."""

    def __init__(self, status: int, detail: str, title: str = "") -> None:
        super().__init__(status, detail, {"WWW-Authenticate": "Bearer"} if status == 401 else None)
        self.title = title


def encodable(text: str) -> str:
    """A request's JSON can hold half of a surrogate pair, which a response in UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def first_fault(faults: Sequence[Any]) -> str:
    """One line about what Pydantic found."""
    return f"{'.'.join(map(str, faults[0]['loc']))}: {faults[0]['msg']}"


def problem_response(status: int, detail: str, title: str = "") -> JSONResponse:
    title = title or HTTPStatus(status).phrase
    body = {"type": "about:blank", "title": title, "status": status, "detail": encodable(detail)}
    return JSONResponse(body, status, media_type=_MEDIA_TYPE)


def report_problems(app: FastAPI) -> None:
    @app.exception_handler(AnyHTTPException)
    async def refused(request: Request, error: AnyHTTPException) -> JSONResponse:
        response = problem_response(error.status_code, error.detail, getattr(error, "title", ""))
        response.headers.update(error.headers or {})
        return response

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        if isinstance(error.body, bytes):
            return problem_response(415, "Send the body as application/json")
        return problem_response(400, first_fault(error.errors()))

    @app.exception_handler(ClientDisconnect)
    async def abandoned(request: Request, error: ClientDisconnect) -> JSONResponse:
        return problem_response(400, "The request ended early")

    @app.exception_handler(MltcError)
    async def failed(request: Request, error: MltcError) -> JSONResponse:
        return problem_response(503, str(error), "Service unavailable")

    @app.exception_handler(Exception)
    async def crashed(request: Request, error: Exception) -> JSONResponse:
        return problem_response(500, "The server failed; its log has the cause")
