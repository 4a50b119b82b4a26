"""Where `/v1/score` does its work: in a thread, or in a process that runs this module.

A method written in Python holds the interpreter's lock, so in a thread it would use one core at
most, and take turns with the event loop. The process is reached through pipes that the loop itself
reads, since the threads of a `ProcessPoolExecutor` cost more than a score does.
"""

import asyncio
import os
import pickle
import signal
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Protocol

from semuq._errors import ModelError, SemuqError
from semuq._scorer import Scorer

Rows = Sequence[Mapping[str, Any]]
Results = list[dict[str, Any]]

_LENGTH_BYTES = 8


class Worker(Protocol):
    async def score(self, rows: Rows, explain: bool) -> Results:
        """One call at a time."""

    async def aclose(self) -> None: ...


class ThreadWorker:
    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer

    async def score(self, rows: Rows, explain: bool) -> Results:
        return await asyncio.to_thread(_score, self._scorer, rows, explain)

    async def aclose(self) -> None:
        """The thread is the event loop's."""


class ProcessWorker:
    def __init__(self, make_scorer: Callable[[], Scorer]) -> None:
        self._make_scorer = make_scorer
        self._process: Process | None = None

    async def score(self, rows: Rows, explain: bool) -> Results:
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

    async def _call(self, request: bytes) -> Results | SemuqError:
        if self._process is None:
            # -P keeps the working folder out of the import path.
            line = (sys.executable, "-P", "-m", __name__)
            self._process = await asyncio.create_subprocess_exec(*line, stdin=PIPE, stdout=PIPE)
            request = pickle.dumps(self._make_scorer) + request
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        if not requests.is_closing():
            requests.write(request)
        length = int.from_bytes(await replies.readexactly(_LENGTH_BYTES))
        return pickle.loads(await replies.readexactly(length))  # type: ignore[no-any-return]


def _score(scorer: Scorer, rows: Rows, explain: bool) -> Results:
    return [result.to_dict() for result in scorer.score_many(rows, explain=explain)]


def _serve_parent() -> None:
    """Answer until the pipe closes, as it does however the server ends."""
    # Ctrl-C and service managers signal every process, but requests in flight still need this one.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    with suppress(EOFError, BrokenPipeError), os.fdopen(os.dup(1), "wb") as replies:
        os.dup2(2, 1)  # what a library prints must not land among the replies
        scorer = pickle.load(sys.stdin.buffer)()
        while True:
            try:
                reply = pickle.dumps(_score(scorer, *pickle.load(sys.stdin.buffer)))
            except SemuqError as error:
                reply = pickle.dumps(error)
            replies.write(len(reply).to_bytes(_LENGTH_BYTES) + reply)
            replies.flush()


if __name__ == "__main__":
    _serve_parent()
