"""Join the routes, the guard and the metrics into one application."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from semuq._scorer import Scorer
from semuq._server import pages, schemas
from semuq._server.attended import CALLER_LEFT
from semuq._server.batcher import Batcher
from semuq._server.check import Checker
from semuq._server.guard import Guard
from semuq._server.metrics import Metrics, Timing
from semuq._server.proxy import Proxy
from semuq._server.score import ScoreRoute
from semuq._server.settings import Access, ProxySettings
from semuq._server.wire import Refusal, error_response, json_response
from semuq._server.workers import Worker

# A row for any method, which makes it load its models.
WARM_UP = {"samples": ["Lima", "Cusco"], "sample_logprobs": [[-1], [-1]], "answer_logprobs": [-1]}


def create_app(
    scorer: Scorer, workers: Sequence[Worker], access: Access, settings: ProxySettings | None
) -> FastAPI:
    metrics = Metrics()
    proxy = Proxy(Checker(scorer, settings, metrics), access) if settings else None

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        await asyncio.gather(*(worker.score([WARM_UP], False) for worker in workers))
        yield
        if proxy:
            await proxy.upstream.aclose()
        await asyncio.gather(*(worker.aclose() for worker in workers))

    async def health(request: Request) -> Response:
        return json_response({"status": "ok", "proxy": proxy is not None})

    async def report(request: Request) -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    # The handlers read their own bodies, to bound them; `schemas` describes them.
    routes = [
        Route("/v1/score", ScoreRoute(Batcher(workers), access, metrics).handle, methods=["POST"]),
        Route("/v1/chat/completions", proxy.chat if proxy else _no_upstream, methods=["POST"]),
        Route("/v1/models", proxy.upstream.models if proxy else _no_upstream),
        Route("/healthz", health),
        Route("/metrics", report),
        *pages.routes(),
    ]
    app = FastAPI(
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        # Where OpenTelemetry is set up, these would export addresses and exceptions' messages.
        telemetry={"tracing": False, "metrics": False, "logs": False},
        exception_handlers={HTTPException: _refuse, ClientDisconnect: _nobody_there},
    )
    app.router.routes[:0] = routes
    app.openapi = lambda: schemas.document(version("semuq"), proxy is not None)  # type: ignore[method-assign]
    app.add_middleware(Guard, access)
    app.add_middleware(Timing, metrics)
    return app


async def _no_upstream(request: Request) -> Response:
    raise Refusal(404, "no_upstream", "this route needs a server started with --upstream URL")


async def _refuse(request: Request, error: Any) -> Response:
    return error_response(error)


async def _nobody_there(request: Request, error: Any) -> Response:
    return Response(status_code=CALLER_LEFT)
