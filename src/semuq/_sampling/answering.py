"""Lend the LLM that is answering to a method that needs one, for the length of a check."""

import asyncio
from collections.abc import Coroutine, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

from semuq._sampling.base import Keep, Sampler

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Loan:
    sampler: Sampler
    keep: Keep | None
    loop: asyncio.AbstractEventLoop
    ended: Future[None] = field(default_factory=Future)

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Wait for `work` on the lender's loop, to which an asynchronous client belongs."""
        running = asyncio.run_coroutine_threadsafe(work, self.loop)
        self.ended.add_done_callback(lambda _: running.cancel())
        return running.result()


lent: ContextVar[Loan | None] = ContextVar("lent", default=None)


@contextmanager
def answering(sampler: Sampler, keep: Keep | None = None) -> Iterator[None]:
    """Score in a thread of its own within this. `keep` is given each call that the method makes."""
    loan = Loan(sampler, keep, asyncio.get_running_loop())
    token = lent.set(loan)
    try:
        yield
    finally:
        lent.reset(token)
        loan.ended.set_result(None)
