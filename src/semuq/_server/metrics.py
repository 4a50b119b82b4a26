"""What `/metrics` reports. No label takes its value from a request."""

import time
from functools import partial

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from semuq._replies import Usage
from semuq._results import Result
from semuq._server.web import route_path

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)
_UNCERTAINTY = (0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1, 1.5, 2, 3, 4, 5)


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        counter = partial(Counter, namespace="semuq", registry=self.registry)
        histogram = partial(Histogram, namespace="semuq", registry=self.registry)
        self.seconds = histogram(
            "request_duration_seconds",
            "Time from a request's arrival to the end of its reply.",
            ["route", "status"],
            buckets=_SECONDS,
        )
        self.withheld = counter("withheld", "Answers replaced by the fallback text.")
        self._uncertainty = histogram("uncertainty", "The scores given.", buckets=_UNCERTAINTY)
        self._unscored = counter("unscored", "Rows and answers without a score.", ["reason"])
        self._decisions = counter("decisions", "Calibrated decisions on scores.", ["decision"])
        self._tokens = counter("upstream_tokens", "Tokens reported upstream.", ["purpose", "kind"])
        for decision in ("accept", "reject"):  # a rate needs both series from the start
            self._decisions.labels(decision)

    def count_result(self, result: Result) -> None:
        if result.uncertainty is None:
            self._unscored.labels(result.reason).inc()
            return
        self._uncertainty.observe(result.uncertainty)
        if result.accept is not None:
            self._decisions.labels("accept" if result.accept else "reject").inc()

    def count_tokens(self, purpose: str, usage: Usage) -> None:
        self._tokens.labels(purpose, "prompt").inc(usage.prompt_tokens)
        self._tokens.labels(purpose, "completion").inc(usage.completion_tokens)


class Timing:
    """ASGI middleware that times the API's requests, refused ones included."""

    def __init__(self, app: ASGIApp, metrics: Metrics, paths: list[str]) -> None:
        self._app = app
        self._paths = paths
        self._seconds = metrics.seconds

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not (path := route_path(scope)).startswith("/v1/"):
            return await self._app(scope, receive, send)
        route = path if path in self._paths else "other"
        status = 500
        start = time.perf_counter()

        async def note_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, note_status)
        finally:
            self._seconds.labels(route, status).observe(time.perf_counter() - start)
