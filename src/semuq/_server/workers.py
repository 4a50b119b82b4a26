"""Where `/v1/score` does its work: in a thread, or in a process of its own.

A method written in Python holds the interpreter's lock, so in a thread it would use one core at
most, and take turns with the event loop.
"""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import Any, Protocol

from semuq._errors import ModelError
from semuq._scorer import Scorer

Rows = Sequence[Mapping[str, Any]]
Results = list[dict[str, Any]]

_scorer: Scorer  # set only in a worker process


class Worker(Protocol):
    async def score(self, rows: Rows, explain: bool) -> Results: ...

    def close(self) -> None: ...


class ThreadWorker:
    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer

    async def score(self, rows: Rows, explain: bool) -> Results:
        return await asyncio.to_thread(_score, self._scorer, rows, explain)

    def close(self) -> None:
        """The thread is the event loop's."""


class ProcessWorker:
    def __init__(self, make_scorer: Callable[[], Scorer]) -> None:
        self._make_scorer = make_scorer
        self._process = self._start()

    async def score(self, rows: Rows, explain: bool) -> Results:
        """A process that was killed, as for want of memory, is replaced and tried once more."""
        for _ in range(2):
            try:
                return await asyncio.wrap_future(self._process.submit(_score_here, rows, explain))
            except BrokenExecutor:
                self._process = self._start()
        raise ModelError("the scoring process stopped twice on these rows")

    def close(self) -> None:
        self._process.shutdown()

    def _start(self) -> ProcessPoolExecutor:
        # A fork would copy the locks of the model's threads, but not the threads.
        spawn = multiprocessing.get_context("spawn")
        return ProcessPoolExecutor(1, spawn, _set_up, (self._make_scorer,))


def _set_up(make_scorer: Callable[[], Scorer]) -> None:
    global _scorer
    # Ctrl-C and service managers signal every process, but requests in flight still need this one.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    _scorer = make_scorer()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _score_here(rows: Rows, explain: bool) -> Results:
    return _score(_scorer, rows, explain)


def _score(scorer: Scorer, rows: Rows, explain: bool) -> Results:
    return [result.to_dict() for result in scorer.score_many(rows, explain=explain)]
