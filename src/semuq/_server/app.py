"""Join the routes, the guard and the metrics into one application."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial

from fastapi import FastAPI
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route, request_response

from semuq._replies import FORMATS
from semuq._scorer import Scorer
from semuq._server import pages, reference, web
from semuq._server.about import about_proxy, about_scoring
from semuq._server.guard import Guard
from semuq._server.metrics import Metrics, Timing
from semuq._server.passing import Passage
from semuq._server.pool import ScoringPool
from semuq._server.proxy import Proxy
from semuq._server.score import ScoreRoute
from semuq._server.settings import Access, ProxySettings
from semuq._server.upstream import Upstream
from semuq._server.verdicts import Policy

_CHECKED = {name: ("POST", f"/v1/{api.path}") for name, api in FORMATS.items()}
_PASSED_ON = {
    "models": ("GET", "/v1/models"),
    "model": ("GET", "/v1/models/{model:path}"),
    "embeddings": ("POST", "/v1/embeddings"),
    "moderations": ("POST", "/v1/moderations"),
    "input_tokens": ("POST", "/v1/responses/input_tokens"),
    "count_tokens": ("POST", "/v1/messages/count_tokens"),
}


def build_app(scorer: Scorer, workers: int, access: Access, settings: ProxySettings) -> FastAPI:
    metrics = Metrics()
    pool = ScoringPool(scorer, workers, access.score_timeout)
    about = about_scoring(scorer, access) | {"proxy": None}
    handlers: dict[str, Callable[[Request], Awaitable[Response]]] = {}
    upstream = None if settings.upstream is None else Upstream(settings, access.api_key)
    if upstream:
        policy = Policy(scorer, settings, pool, metrics)
        passage = Passage(upstream, settings, access)
        handlers = {
            name: Proxy(api, upstream, policy, access).handle for name, api in FORMATS.items()
        }
        handlers |= dict.fromkeys(_PASSED_ON, passage.known)
        about["proxy"] = about_proxy(policy, upstream)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        await pool.warm_up()
        yield
        if upstream:
            await upstream.aclose()
        await pool.aclose()

    async def health(request: Request) -> Response:
        state = {"status": "ok" if pool.can_score else "stuck", "proxy": upstream is not None}
        return web.json_response(state, 200 if state["status"] == "ok" else 503)

    async def report(request: Request) -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    async def describe(request: Request) -> Response:
        return web.json_response(about)

    # Plain routes, whose handlers read their own bodies to bound them; `reference` describes them.
    api = [Route("/v1/score", ScoreRoute(scorer, pool, access, metrics).score, methods=["POST"])]
    for name, (method, path) in (_CHECKED | _PASSED_ON).items():
        api.append(Route(path, handlers.get(name, _no_upstream), methods=[method], name=name))
    routes = [
        *api,
        Route("/v1/settings", describe, name="settings"),
        Route("/healthz", health),
        Route("/metrics", report, name="metrics"),
    ]
    app = FastAPI(
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        # Where OpenTelemetry is set up, these would export addresses and exceptions' messages.
        telemetry={"tracing": False, "metrics": False, "logs": False},
        exception_handlers=web.EXCEPTION_HANDLERS,
    )
    shown = pages.routes(__package__, {"/": "index.html", "/docs": "docs.html"})
    app.router.routes[:0] = [*routes, *shown]
    if upstream:
        app.router.default = request_response(passage.other)
    served = [route for route in routes if route.endpoint is not _no_upstream]
    app.openapi = partial(reference.document, served)  # type: ignore[method-assign]
    app.add_middleware(Guard, access)
    app.add_middleware(Timing, metrics, [route.path for route in routes])
    return app


async def _no_upstream(request: Request) -> Response:
    raise web.Refusal(404, "no_upstream", "this route needs a server started with --upstream URL")
