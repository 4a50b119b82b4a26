"""A worker makes one call to the scorer at a time: in a thread, or in a process running this file.

A method written in Python holds the interpreter's lock, so in a thread it would use one core at
most, and take turns with the event loop. The processes are reached through pipes that the loop
itself reads. A `ProcessPoolExecutor` costs the server five times as much for each call, about as
much as a short row's score, and cannot stop one worker that is stuck.
"""

import asyncio
import ctypes
import logging
import os
import pickle
import signal
import sys
import threading
import traceback
from asyncio.subprocess import PIPE, Process
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, Protocol

from semuq._errors import ModelError, SemuqError
from semuq._results import Result
from semuq._scorer import Scorer

Rows = Sequence[Mapping[str, Any]]

_LENGTH_BYTES = 8


class WorkerLostError(ModelError):
    """Its process keeps ending."""


class Worker(Protocol):
    async def score(self, rows: Rows, explain: bool) -> list[Result]: ...

    async def stop(self) -> None:
        """End the call in progress. Returns when the worker can take another."""


class ThreadWorker:
    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._thread: threading.Thread | None = None

    async def score(self, rows: Rows, explain: bool) -> list[Result]:
        outcome: Future[list[Result]] = Future()
        outcome.set_running_or_notify_cancel()

        def work() -> None:
            with suppress(SystemExit):  # from `stop`
                try:
                    outcome.set_result(_score(self._scorer, rows, explain))
                except Exception as error:
                    outcome.set_exception(error)

        # A daemon, since an executor's thread that is stuck would keep the server from ending.
        self._thread = threading.Thread(target=work, daemon=True)
        self._thread.start()
        return await asyncio.wrap_future(outcome)

    async def stop(self) -> None:
        """Interrupts Python code as Ctrl-C would. Native code must return first."""
        if (thread := self._thread) and thread.ident and thread.is_alive():
            interrupt = ctypes.pythonapi.PyThreadState_SetAsyncExc
            interrupt(ctypes.c_ulong(thread.ident), ctypes.py_object(SystemExit))
            while thread.is_alive():  # noqa: ASYNC110 (an interrupted thread sets no event)
                await asyncio.sleep(0.02)


class ProcessWorker:
    def __init__(self, scorer: Scorer) -> None:
        try:
            self._scorer = pickle.dumps(scorer)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            message = f"this scorer cannot be sent to a process, so set workers to 0 ({error})"
            raise ModelError(message) from None
        self._process: Process | None = None

    async def score(self, rows: Rows, explain: bool) -> list[Result]:
        """A process that was killed, as for want of memory, is replaced and tried once more."""
        for _ in range(2):
            with suppress(asyncio.IncompleteReadError):
                reply = await self._call(_framed(pickle.dumps((rows, explain))))
                if isinstance(reply, SemuqError):
                    raise reply
                return reply
            await self.stop()
        raise WorkerLostError("the scoring process stopped twice on these rows")

    async def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()

    async def _call(self, request: bytes) -> list[Result] | SemuqError:
        if self._process is None:
            # -P keeps the working folder out of the import path.
            line = (sys.executable, "-P", "-m", __name__)
            self._process = await asyncio.create_subprocess_exec(*line, stdin=PIPE, stdout=PIPE)
            request = _framed(self._scorer) + request
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        if not requests.is_closing():
            requests.write(request)
        length = int.from_bytes(await replies.readexactly(_LENGTH_BYTES))
        return pickle.loads(await replies.readexactly(length))  # type: ignore[no-any-return]


def _score(scorer: Scorer, rows: Rows, explain: bool) -> list[Result]:
    try:
        return scorer.score_many(rows, explain=explain)
    except SemuqError:
        raise
    except Exception as error:  # its message could quote a row, so it is neither logged nor sent
        kind, place = type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
        logging.getLogger("semuq").error("%s in the scorer:\n%s", kind, place)
        raise ModelError(f"the scorer failed with {kind}; see the server's log") from None


def _framed(message: bytes) -> bytes:
    return len(message).to_bytes(_LENGTH_BYTES) + message


def _serve_parent() -> None:
    # Ctrl-C and service managers signal every process, but requests in flight still need this one.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    requests: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    with suppress(BrokenPipeError), os.fdopen(os.dup(1), "wb") as replies:
        os.dup2(2, 1)  # what a library prints must not land among the replies
        scorer = pickle.loads(requests.get())
        while True:
            rows, explain = pickle.loads(requests.get())
            try:
                reply: object = _score(scorer, rows, explain)
            except SemuqError as error:
                reply = error
            replies.write(_framed(pickle.dumps(reply)))
            replies.flush()


def _listen(requests: SimpleQueue[bytes]) -> None:
    """The pipe closes however the server ends, and that ends this process, even a busy one."""
    with os.fdopen(os.dup(0), "rb") as pipe:
        while length := int.from_bytes(pipe.read(_LENGTH_BYTES)):
            requests.put(pipe.read(length))
    os._exit(0)


if __name__ == "__main__":
    _serve_parent()
