"""`POST /v1/score`: one row or many, answered in the shape that was sent."""

import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from semuq._codes import Reason
from semuq._errors import SemuqError
from semuq._scorer import Scorer, method_of
from semuq._server.metrics import Metrics
from semuq._server.pool import ScoreTimeoutError, ScoringPool
from semuq._server.settings import Access
from semuq._server.web import (
    Attended,
    Refusal,
    json_response,
    parse_json,
    read_body,
    wants_explanation,
)

MAX_ROWS = 10_000
_QUICK_BYTES = 10_000  # so little is scored too soon for a watch on its caller to pay
_EVIDENCE = {"samples", "vectors", "answer_logprobs", "answer_tokens"}


class ScoreRoute:
    def __init__(self, scorer: Scorer, pool: ScoringPool, access: Access, metrics: Metrics) -> None:
        self._pool, self._access, self._metrics = pool, access, metrics
        method = method_of(scorer)
        self._marks_a_row = _EVIDENCE if method.min_samples else {*_EVIDENCE, "answer"}
        self._quick_bytes = 0 if method.heavy or method.calls_llm else _QUICK_BYTES

    async def score(self, request: Request) -> Response:
        explain = wants_explanation(request)
        data = await read_body(request, self._access.max_body_bytes)
        if len(data) <= self._quick_bytes:
            return await self._reply(parse_json(data), explain)
        return Attended(self._exchange(parse_json(data), explain))

    @asynccontextmanager
    async def _exchange(self, body: Any, explain: bool) -> AsyncIterator[Response]:
        yield await self._reply(body, explain)

    async def _reply(self, body: Any, explain: bool) -> Response:
        if isinstance(body, list):
            return json_response(await self._score(body, explain))
        if isinstance(body, dict) and body.keys() & self._marks_a_row:
            [result] = await self._score([body], explain)
            if result["reason"] == Reason.INVALID_ROW:
                raise Refusal(422, "invalid_row", result["message"])
            return json_response(result)
        if isinstance(body, dict) and isinstance(body.get("rows"), list):
            return json_response({"rows": await self._score(body["rows"], explain)})
        message = 'send a row such as {"samples": [...]}, a list of rows, or {"rows": [...]}'
        raise Refusal(422, "invalid_request", message)

    async def _score(self, rows: list[Any], explain: bool) -> list[dict[str, Any]]:
        if len(rows) > MAX_ROWS:
            message = f"the request has {len(rows):,} rows; the limit is {MAX_ROWS:,}"
            raise Refusal(422, "too_many_rows", message)
        for index, row in enumerate(rows):
            if isinstance(row, dict):
                self._check(row, index)
        try:
            results = await self._pool.score(rows, explain)
        except ScoreTimeoutError as error:
            raise Refusal(504, "score_timeout", str(error)) from None
        except SemuqError as error:
            raise Refusal(503, "scorer_unavailable", str(error)) from None
        for result in results:
            self._metrics.count_result(result)
        return [
            ({"id": row["id"]} if isinstance(row, dict) and "id" in row else {}) | result.to_dict()
            for row, result in zip(rows, results, strict=True)
        ]

    def _check(self, row: dict[str, Any], index: int) -> None:
        limit = self._access.max_samples
        for name in ("samples", "vectors"):
            if isinstance(items := row.get(name), list) and len(items) > limit:
                message = f"row {index} has {len(items):,} {name}; the limit is {limit:,}"
                raise Refusal(422, "too_many_samples", f"{message} (--max-samples)")
        # The id is sent back, and the reply has to be valid JSON.
        row_id = row.get("id")
        if isinstance(row_id, list | dict) or (type(row_id) is float and not math.isfinite(row_id)):
            raise Refusal(422, "invalid_request", f"the id of row {index} must be text or a number")
