"""Hand rows to the workers, gathering the requests that wait into one call."""

import asyncio
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from semuq._server.workers import Results, Rows, Worker

_ROWS_AT_ONCE = 16


@dataclass(frozen=True, slots=True)
class _Job:
    rows: Rows
    explain: bool
    done: asyncio.Future[Results]


class Batcher:
    """An idle worker starts at once; only what arrives while all are busy is gathered."""

    def __init__(self, workers: Sequence[Worker]) -> None:
        self._idle = list(workers)
        self._waiting: deque[_Job] = deque()
        self._running: set[asyncio.Task[None]] = set()  # the loop holds tasks only weakly

    async def score(self, rows: Rows, explain: bool) -> Results:
        """A long request queues a part at a time, so that others get their turn."""
        results: Results = []
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            job = _Job(rows[start : start + _ROWS_AT_ONCE], explain, asyncio.Future())
            self._waiting.append(job)
            if self._idle:
                task = asyncio.create_task(self._work(self._idle.pop()))
                self._running.add(task)
                task.add_done_callback(self._running.discard)
            results += await job.done
        return results

    async def _work(self, worker: Worker) -> None:
        while self._waiting:
            jobs = self._take()
            rows = [row for job in jobs for row in job.rows]
            try:
                results = iter(await worker.score(rows, jobs[0].explain))
            except Exception as error:
                for job in jobs:
                    if not job.done.cancelled():
                        job.done.set_exception(error)
                continue
            for job in jobs:
                own = list(islice(results, len(job.rows)))
                if not job.done.cancelled():
                    job.done.set_result(own)
        self._idle.append(worker)

    def _take(self) -> list[_Job]:
        waiting = self._waiting
        jobs = [waiting.popleft()]
        rows = len(jobs[0].rows)
        while waiting and rows < _ROWS_AT_ONCE and waiting[0].explain == jobs[0].explain:
            jobs.append(waiting.popleft())
            rows += len(jobs[-1].rows)
        return jobs
