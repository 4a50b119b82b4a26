"""What `/metrics` reports. No label takes its value from a request."""

import time
from collections.abc import Mapping
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from semuq._sampling.base import Usage

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)
_UNCERTAINTY = (0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1, 1.5, 2, 3, 4, 5)
_TIMED = ("/v1/score", "/v1/chat/completions", "/v1/models")


class Metrics:
    def __init__(self) -> None:
        registry = self.registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.seconds = Histogram(
            "semuq_request_duration_seconds",
            "Time from a request's arrival to the end of its reply.",
            ["route", "status"],
            buckets=_SECONDS,
            registry=registry,
        )
        self._uncertainty = Histogram(
            "semuq_uncertainty", "The scores given.", buckets=_UNCERTAINTY, registry=registry
        )
        self._unscored = Counter(
            "semuq_unscored", "Rows and answers without a score.", ["reason"], registry=registry
        )
        self._decisions = Counter(
            "semuq_decisions", "Calibrated decisions on scores.", ["decision"], registry=registry
        )
        self.withheld = Counter(
            "semuq_withheld", "Answers replaced by the fallback text.", registry=registry
        )
        self._tokens = Counter(
            "semuq_upstream_tokens",
            "Tokens that the upstream reported.",
            ["purpose", "kind"],
            registry=registry,
        )
        for decision in ("accept", "reject"):  # a rate needs both series from the start
            self._decisions.labels(decision)

    def count_result(self, result: Mapping[str, Any]) -> None:
        if result["uncertainty"] is None:
            self._unscored.labels(result["reason"]).inc()
            return
        self._uncertainty.observe(result["uncertainty"])
        if "accept" in result:
            self._decisions.labels("accept" if result["accept"] else "reject").inc()

    def count_tokens(self, purpose: str, usage: Usage) -> None:
        self._tokens.labels(purpose, "prompt").inc(usage.prompt_tokens)
        self._tokens.labels(purpose, "completion").inc(usage.completion_tokens)


class Timing:
    """ASGI middleware that times the API's requests, refused ones included."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._seconds = metrics.seconds

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] not in _TIMED:
            return await self._app(scope, receive, send)
        status = 500
        start = time.perf_counter()

        async def note_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, note_status)
        finally:
            self._seconds.labels(scope["path"], status).observe(time.perf_counter() - start)
