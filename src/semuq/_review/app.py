"""The review's page and its three routes, behind the server's guard."""

import ipaddress
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from pydantic import TypeAdapter, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from semuq._errors import SemuqError
from semuq._labels.verdict_file import Kind, Mark
from semuq._review.desk import Desk
from semuq._server import pages, web
from semuq._server.guard import Guard
from semuq._server.run import bind, serve
from semuq._server.settings import Access

_MAX_BODY_BYTES = 4096


@dataclass(frozen=True)
class _Marking:
    key: str
    verdict: Mark
    kind: Kind


_MARKING = TypeAdapter(_Marking)


def build_app(desk: Desk, access: Access, announce: Callable[[str], None]) -> Starlette:
    async def state(request: Request) -> Response:
        shown = await _in_thread(desk.state)
        return web.json_response(shown, headers={"cache-control": "no-store"})

    async def mark(request: Request) -> Response:
        body = web.parse_json(await web.read_body(request, _MAX_BODY_BYTES))
        try:
            given = _MARKING.validate_python(body)
        except ValidationError:
            message = "send 'key', 'kind' and a 'verdict' of right, wrong, skip or undo"
            raise web.Refusal(422, "invalid_request", message) from None
        await _in_thread(desk.mark, given.key, given.verdict, given.kind)
        return await state(request)

    async def calibrate(request: Request) -> Response:
        announce(await _in_thread(desk.calibrate))
        return await state(request)

    routes = [
        Route("/v1/review", state),
        Route("/v1/verdicts", mark, methods=["POST"]),
        Route("/v1/calibration", calibrate, methods=["POST"]),
        *pages.routes("semuq._review", {"/": "review.html"}),
        *pages.routes("semuq._server", {}),
    ]
    app = Starlette(routes=routes, exception_handlers=web.EXCEPTION_HANDLERS)
    app.add_middleware(Guard, access)
    return app


async def _in_thread(work: Callable[..., Any], *args: Any) -> Any:
    try:
        return await run_in_threadpool(work, *args)
    except SemuqError as error:
        raise web.Refusal(409, "not_done", str(error)) from None
    except OSError as error:
        raise web.Refusal(503, "cannot_write", str(error)) from None


def run(
    desk: Desk,
    address: tuple[str, int],
    key: str | None,
    announce: Callable[[str], None],
    ready: Callable[[str], None],
) -> None:
    """`ready` is given the page's link. Where other machines can reach it, that holds a key."""
    with bind(*address) as listener:
        if key is None and not ipaddress.ip_address(listener.getsockname()[0]).is_loopback:
            key = secrets.token_urlsafe(12)
        app = build_app(desk, Access(api_key=key), announce)
        desk.state()  # a model that cannot load is an error now, not on the page
        serve(app, listener, lambda url: ready(f"{url}/#{quote(key)}" if key else url))
