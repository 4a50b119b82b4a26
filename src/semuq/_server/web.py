"""What the routes share: bounded JSON bodies, refusals, and callers who hang up."""

import asyncio
import json
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from typing import Any

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from semuq._files.json_rows import too_deep
from semuq._replies import CHAT, FORMATS, MESSAGES, Format
from semuq._support import MAX_NESTING

BODY_SECONDS = 30
CALLER_LEFT = 499  # nginx's status for it; nobody receives it, but the metrics count it
# Escaping all but ASCII also carries half a surrogate pair, which UTF-8 cannot.
_ENCODER = json.JSONEncoder(separators=(",", ":"))


class Refusal(HTTPException):
    """An error of the server's own, with a stable `code`."""

    def __init__(
        self, status: int, code: str, message: str, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(status, message, headers)
        self.code = code


def format_for(scope: Scope) -> Format:
    """The API that the caller speaks. Anthropic's clients name their version on every route."""
    anthropic = "anthropic-version" in Headers(scope=scope)
    path = route_path(scope).removeprefix("/v1/")
    named = (api for api in FORMATS.values() if f"{path}/".startswith(f"{api.path}/"))
    return next(named, MESSAGES if anthropic else CHAT)


def error_response(scope: Scope, error: HTTPException) -> Response:
    """For a `Refusal`, or one of the router's own errors, such as "Not Found"."""
    code = error.code if isinstance(error, Refusal) else error.detail.lower().replace(" ", "_")
    body = format_for(scope).failure(code, error.detail, error.status_code)
    return json_response(body, error.status_code, error.headers)


async def _refuse(request: Request, error: Any) -> Response:
    return error_response(request.scope, error)


async def _nobody_there(request: Request, error: Any) -> Response:
    return Response(status_code=CALLER_LEFT)


EXCEPTION_HANDLERS: dict[Any, Any] = {HTTPException: _refuse, ClientDisconnect: _nobody_there}


def encode(value: Any) -> bytes:
    return _ENCODER.encode(value).encode("ascii")


def json_response(
    value: Any, status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    return Response(encode(value), status, headers, media_type="application/json")


def wants_explanation(request: Request) -> bool:
    if not request.scope["query_string"]:
        return False
    given = request.query_params.get("explain", "false").lower()
    if given not in ("true", "1", "false", "0"):
        raise Refusal(422, "invalid_request", "the parameter 'explain' must be true or false")
    return given in ("true", "1")


async def read_body(request: Request, limit: int) -> bytes:
    """The body, refused as soon as it is declared or seen to be over the limit."""
    declared = int(request.headers.get("content-length", 0))
    body = bytearray()
    try:
        if declared <= limit:
            # Without a deadline, a stalled upload would keep its place among those in flight.
            async with asyncio.timeout(BODY_SECONDS):
                async for chunk in request.stream():
                    body += chunk
                    if len(body) > limit:
                        break
    except TimeoutError:
        raise Refusal(408, "body_timeout", f"the body took over {BODY_SECONDS} s") from None
    if max(declared, len(body)) > limit:
        message = f"the body is over the limit of {limit:,} bytes (--max-body-bytes)"
        raise Refusal(413, "body_too_large", message)
    return bytes(body)


def parse_json(body: bytes) -> Any:
    try:
        value = json.loads(body)
        deep = body.count(b"[") + body.count(b"{") > MAX_NESTING and too_deep(value)
    except RecursionError:
        deep = True
    except ValueError as error:
        raise Refusal(400, "invalid_json", f"the body is not JSON: {error}") from None
    if deep:
        raise Refusal(422, "too_deep", f"the body is nested more than {MAX_NESTING} deep")
    return value


def parse_object(body: bytes) -> dict[str, Any]:
    if not isinstance(value := parse_json(body), dict):
        raise Refusal(422, "invalid_request", "the request must be a JSON object")
    return value


def json_object(data: bytes) -> dict[str, Any]:
    """What the upstream sent, or nothing if that is not a JSON object."""
    try:
        value = json.loads(data)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def route_path(scope: Scope) -> str:
    """The path within this application, which may be mounted in another."""
    path: str = scope["path"]
    root = scope.get("root_path", "")
    return path[len(root) :] if path.startswith(f"{root}/") else path


class Attended(Response):
    """Enters `exchange` and sends the response that it gives. The request must have been read.

    The work stops when the caller hangs up, and after `seconds`.
    """

    def __init__(
        self, exchange: AbstractAsyncContextManager[Response], seconds: float | None = None
    ) -> None:
        super().__init__()
        self._exchange, self._seconds = exchange, seconds

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def stop_on_hangup() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass
            if not deadline.expired():
                deadline.reschedule(0)

        responding = False
        watch = asyncio.create_task(stop_on_hangup())
        try:
            async with asyncio.timeout(self._seconds) as deadline, self._exchange as response:
                responding = True
                # A streaming response would listen for the hang-up too; it hears nothing.
                await response(scope, asyncio.Future, send)
                watch.cancel()
        except TimeoutError:
            if not watch.done() and not responding:
                message = f"the request was not answered in {self._seconds:g} s"
                raise Refusal(504, "upstream_timeout", message) from None
            if not responding:
                raise ClientDisconnect from None
        finally:
            watch.cancel()
