"""Where scoring is done: in a thread, or in processes that run this module.

A method written in Python holds the interpreter's lock, so in a thread it would use one core at
most, and take turns with the event loop. The processes are reached through pipes that the loop
itself reads. A `ProcessPoolExecutor` costs the server five times as much for each call, about as
much as the score itself, and cannot stop one worker that is stuck.
"""

import asyncio
import os
import pickle
import signal
import sys
from asyncio.subprocess import PIPE, Process
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from semuq._errors import ModelError, SemuqError
from semuq._results import Result
from semuq._scorer import Scorer

Rows = Sequence[Mapping[str, Any]]

# A row for any method, which makes it load its models.
WARM_UP = {"samples": ["Lima", "Cusco"], "sample_logprobs": [[-1], [-1]], "answer_logprobs": [-1]}
_ROWS_AT_ONCE = 16
_LENGTH_BYTES = 8


class _Waiting(NamedTuple):
    rows: Rows
    explain: bool
    results: asyncio.Future[list[Result]]


class ScoringPool:
    """An idle worker starts at once; what arrives while all are busy is gathered into one call."""

    def __init__(self, scorer: Scorer, processes: int) -> None:
        self._workers = [_ProcessWorker(scorer) for _ in range(processes)] or [_Worker(scorer)]
        self._idle = list(self._workers)
        self._waiting: deque[_Waiting] = deque()
        self._running: set[asyncio.Task[None]] = set()  # the loop holds tasks only weakly

    async def warm_up(self) -> None:
        await asyncio.gather(*(worker.score([WARM_UP], False) for worker in self._workers))

    async def aclose(self) -> None:
        await asyncio.gather(*(worker.aclose() for worker in self._workers))

    async def score(self, rows: Rows, explain: bool) -> list[Result]:
        """A long request queues a part at a time, so that others get their turn."""
        results = []
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            part = _Waiting(rows[start : start + _ROWS_AT_ONCE], explain, asyncio.Future())
            self._waiting.append(part)
            if self._idle:
                task = asyncio.create_task(self._work(self._idle.pop()))
                self._running.add(task)
                task.add_done_callback(self._running.discard)
            results += await part.results
        return results

    async def _work(self, worker: "_Worker") -> None:
        while self._waiting:
            parts = self._take()
            try:
                results = await worker.score([r for p in parts for r in p.rows], parts[0].explain)
                for part in parts:
                    own, results = results[: len(part.rows)], results[len(part.rows) :]
                    if not part.results.cancelled():
                        part.results.set_result(own)
            except Exception as error:
                for part in parts:
                    if not part.results.cancelled():
                        part.results.set_exception(error)
        self._idle.append(worker)

    def _take(self) -> list[_Waiting]:
        waiting = self._waiting
        parts = [waiting.popleft()]
        rows = len(parts[0].rows)
        while waiting and rows < _ROWS_AT_ONCE and waiting[0].explain == parts[0].explain:
            parts.append(waiting.popleft())
            rows += len(parts[-1].rows)
        return parts


class _Worker:
    """Takes one call at a time, and makes it in a thread."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer

    async def score(self, rows: Rows, explain: bool) -> list[Result]:
        return await asyncio.to_thread(self._scorer.score_many, rows, explain=explain)

    async def aclose(self) -> None:
        """The thread is the event loop's."""


class _ProcessWorker(_Worker):
    _process: Process | None = None

    async def score(self, rows: Rows, explain: bool) -> list[Result]:
        """A process that was killed, as for want of memory, is replaced and tried once more."""
        for _ in range(2):
            with suppress(asyncio.IncompleteReadError):
                reply = await self._call(pickle.dumps((rows, explain)))
                if isinstance(reply, SemuqError):
                    raise reply
                return reply
            await self.aclose()
        raise ModelError("the scoring process stopped twice on these rows")

    async def aclose(self) -> None:
        process, self._process = self._process, None
        if process and process.stdin:
            process.stdin.close()
            await process.wait()

    async def _call(self, request: bytes) -> list[Result] | SemuqError:
        if self._process is None:
            # -P keeps the working folder out of the import path.
            line = (sys.executable, "-P", "-m", __name__)
            self._process = await asyncio.create_subprocess_exec(*line, stdin=PIPE, stdout=PIPE)
            request = pickle.dumps(self._scorer) + request
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        if not requests.is_closing():
            requests.write(request)
        length = int.from_bytes(await replies.readexactly(_LENGTH_BYTES))
        return pickle.loads(await replies.readexactly(length))  # type: ignore[no-any-return]


def _serve_parent() -> None:
    """Answer until the pipe closes, as it does however the server ends."""
    # Ctrl-C and service managers signal every process, but requests in flight still need this one.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    with suppress(EOFError, BrokenPipeError), os.fdopen(os.dup(1), "wb") as replies:
        os.dup2(2, 1)  # what a library prints must not land among the replies
        scorer = pickle.load(sys.stdin.buffer)
        while True:
            rows, explain = pickle.load(sys.stdin.buffer)
            try:
                reply = pickle.dumps(scorer.score_many(rows, explain=explain))
            except SemuqError as error:
                reply = pickle.dumps(error)
            replies.write(len(reply).to_bytes(_LENGTH_BYTES) + reply)
            replies.flush()


if __name__ == "__main__":
    _serve_parent()
