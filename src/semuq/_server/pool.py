"""Share the workers among the requests, and let no request keep one past its deadline."""

import asyncio
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from semuq._errors import SemuqError
from semuq._results import Result
from semuq._scorer import Scorer, method_of
from semuq._server.workers import ProcessWorker, Rows, ThreadWorker, Worker, WorkerLostError

_SECONDS, _SECONDS_IF_HEAVY = 25.0, 300.0
_ROWS_AT_ONCE = 16
_CHARACTERS_AT_ONCE = 50_000  # a larger row goes alone, so that its deadline costs no other row
_WATCH_SECONDS = 1.0  # a shorter call is cheaper to finish than to stop
_STUCK_SHARE = 0.4  # of the deadline
_THREADS_THAT_WAIT = 16

# A yes and a no that are only implied, which takes the deep reader.
_IMPLIED = ["Guests leave their cars in our garage.", "You would have to find a space in town."]
_WARM_UP = {
    "question": "Can I park at the hotel?",
    "context": "The hotel has a garage.",
    "samples": _IMPLIED,
    "sample_logprobs": [[-1], [-1]],
    "answer_logprobs": [-1],
}


class ScoreTimeoutError(SemuqError):
    """Scoring, or the wait for a worker, passed its deadline."""


class _Part(NamedTuple):
    rows: Rows
    size: int
    explain: bool
    results: asyncio.Future[list[Result]]


class ScoringPool:
    """An idle worker starts at once; what arrives while all are busy is gathered into one call."""

    def __init__(self, scorer: Scorer, processes: int, seconds: float | None) -> None:
        slow = method_of(scorer).heavy
        self._seconds = seconds or (_SECONDS_IF_HEAVY if slow else _SECONDS)
        self._rows_at_once = 1 if slow else _ROWS_AT_ONCE
        self._warm_up = warm_up_rows(scorer)
        # One thread feeds a local model best, but an LLM's reply is only waited for.
        threads = _THREADS_THAT_WAIT if method_of(scorer).calls_llm else 1
        self._workers: list[Worker] = [ProcessWorker(scorer) for _ in range(processes)]
        self._workers = self._workers or [ThreadWorker(scorer) for _ in range(threads)]
        self._cold = set(self._workers)
        self._idle = list(self._workers)
        self._busy_since: dict[Worker, float] = {}
        self._waiting: deque[_Part] = deque()
        self._running: set[asyncio.Task[None]] = set()  # the loop holds tasks only weakly

    @property
    def can_score(self) -> bool:
        """False while every worker is stuck in one call, or cannot be started again."""
        long_ago = time.monotonic() - self._seconds * _STUCK_SHARE
        return sum(since < long_ago for since in self._busy_since.values()) < len(self._workers)

    async def warm_up(self) -> None:
        await asyncio.gather(*map(self._load, self._workers))

    async def aclose(self) -> None:
        for task in self._running:
            task.cancel()
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*(w.stop() for w in self._workers)), 5)

    async def score(self, rows: Rows, explain: bool) -> list[Result]:
        """A long request queues a part at a time, so that others get their turn."""
        results: list[Result] = []
        seconds = self._seconds * (2 + len(rows) / 100)
        loop = asyncio.get_running_loop()
        deadline = loop.time() + seconds

        def give_up(part: _Part) -> None:
            message = f"{len(results):,} of {len(rows):,} rows were scored in {seconds:.0f} s"
            self._fail([part], ScoreTimeoutError(f"{message}; the workers are too busy"))

        for part in self._parts(rows, explain):
            self._waiting.append(part)
            if self._idle:
                task = loop.create_task(self._work(self._idle.pop()))
                self._running.add(task)
                task.add_done_callback(self._running.discard)
            timer = loop.call_at(deadline, give_up, part)
            try:
                results += await part.results
            finally:
                timer.cancel()
        return results

    def _parts(self, rows: Rows, explain: bool) -> Iterator[_Part]:
        start = size = 0
        for at, row in enumerate(rows):
            length = len(repr(row))
            if at > start and not self._fits(at - start + 1, size + length):
                yield _Part(rows[start:at], size, explain, asyncio.Future())
                start, size = at, 0
            size += length
        if rows:
            yield _Part(rows[start:], size, explain, asyncio.Future())

    def _fits(self, rows: int, size: int) -> bool:
        return rows <= self._rows_at_once and size <= _CHARACTERS_AT_ONCE

    def _take(self) -> list[_Part]:
        """The next call's parts, without those that nobody waits for any more."""
        parts: list[_Part] = []
        rows = size = 0
        while self._waiting:
            part = self._waiting[0]
            if not part.results.done():
                rows, size = rows + len(part.rows), size + part.size
                if parts and not (self._fits(rows, size) and part.explain == parts[0].explain):
                    break
                parts.append(part)
            self._waiting.popleft()
        return parts

    async def _work(self, worker: Worker) -> None:
        while parts := self._take():
            self._busy_since[worker] = time.monotonic()
            try:
                await self._load(worker)
                results = await self._call(worker, parts)
            except Exception as error:
                self._fail(parts, error)
                if isinstance(error, ScoreTimeoutError | WorkerLostError):
                    await self._restart(worker)
                continue
            for part in parts:
                own, results = results[: len(part.rows)], results[len(part.rows) :]
                if not part.results.done():
                    part.results.set_result(own)
        self._busy_since.pop(worker, None)
        self._idle.append(worker)

    def _fail(self, parts: list[_Part], error: Exception) -> None:
        """One caller's row must not fail another's, so parts that were gathered go again alone."""
        waited_for = [part for part in parts if not part.results.done()]
        if len(parts) > 1:
            alone = (part._replace(size=_CHARACTERS_AT_ONCE) for part in reversed(waited_for))
            self._waiting.extendleft(alone)
        elif waited_for:
            waited_for[0].results.set_exception(error)

    async def _call(self, worker: Worker, parts: list[_Part]) -> list[Result]:
        """Gives up at the deadline, and sooner once every caller has left."""
        loop = asyncio.get_running_loop()
        timer: asyncio.TimerHandle

        def watch() -> None:
            nonlocal timer
            if not all(part.results.done() for part in parts):
                timer = loop.call_later(_WATCH_SECONDS, watch)
            elif not deadline.expired():
                deadline.reschedule(0)

        timer = loop.call_later(_WATCH_SECONDS, watch)
        try:
            async with asyncio.timeout(self._seconds) as deadline:
                rows = [row for part in parts for row in part.rows]
                return await worker.score(rows, parts[0].explain)
        except TimeoutError:
            message = f"a row was not scored in {self._seconds:g} s, the limit (--score-timeout)"
            raise ScoreTimeoutError(message) from None
        finally:
            timer.cancel()

    async def _load(self, worker: Worker) -> None:
        """Loading the models, and perhaps fetching them, has no deadline."""
        if worker in self._cold:
            await worker.score(self._warm_up, False)
            self._cold.remove(worker)

    async def _restart(self, worker: Worker) -> None:
        """The worker counts as stuck until it has scored again."""
        await worker.stop()
        self._cold.add(worker)
        while worker in self._cold:
            try:
                await self._load(worker)
            except Exception:
                await asyncio.sleep(_WATCH_SECONDS)


def warm_up_rows(scorer: Scorer) -> Rows:
    """They make any method load its models. Without an answer, no judge is paid for a verdict."""
    return [_WARM_UP | {"answer": None if method_of(scorer).calls_llm else _IMPLIED[0]}]
