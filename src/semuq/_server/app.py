"""Join the routes, the guard and the metrics into one application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from semuq._scorer import Scorer
from semuq._server import pages, reference
from semuq._server.guard import Guard
from semuq._server.metrics import Metrics, Timing
from semuq._server.pool import ScoringPool
from semuq._server.proxy import Proxy
from semuq._server.score import ScoreRoute
from semuq._server.settings import Access, ProxySettings
from semuq._server.verdicts import Policy
from semuq._server.web import CALLER_LEFT, Refusal, error_response, json_response


def build_app(scorer: Scorer, workers: int, access: Access, settings: ProxySettings) -> FastAPI:
    metrics = Metrics()
    pool = ScoringPool(scorer, workers)
    has_upstream = settings.upstream is not None
    proxy = Proxy(Policy(scorer, settings, metrics), access) if has_upstream else None

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        await pool.warm_up()
        yield
        if proxy:
            await proxy.upstream.line.aclose()
        await pool.aclose()

    async def health(request: Request) -> Response:
        return json_response({"status": "ok", "proxy": has_upstream})

    async def report(request: Request) -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    # Plain routes, whose handlers read their own bodies to bound them; `reference` describes them.
    api = [
        Route("/v1/score", ScoreRoute(pool, access, metrics).score, methods=["POST"]),
        Route("/v1/chat/completions", proxy.chat if proxy else _no_upstream, methods=["POST"]),
        Route("/v1/models", proxy.models if proxy else _no_upstream),
    ]
    routes = [*api, Route("/healthz", health), Route("/metrics", report, name="metrics")]
    app = FastAPI(
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        # Where OpenTelemetry is set up, these would export addresses and exceptions' messages.
        telemetry={"tracing": False, "metrics": False, "logs": False},
        exception_handlers={HTTPException: _refuse, ClientDisconnect: _nobody_there},
    )
    app.router.routes[:0] = [*routes, *pages.routes()]
    app.openapi = lambda: reference.document(r for r in routes if r.endpoint is not _no_upstream)  # type: ignore[method-assign]
    app.add_middleware(Guard, access)
    app.add_middleware(Timing, metrics, [route.path for route in api])
    return app


async def _no_upstream(request: Request) -> Response:
    raise Refusal(404, "no_upstream", "this route needs a server started with --upstream URL")


async def _refuse(request: Request, error: Any) -> Response:
    return error_response(error)


async def _nobody_there(request: Request, error: Any) -> Response:
    return Response(status_code=CALLER_LEFT)
