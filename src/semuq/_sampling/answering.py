"""Lend the LLM that is answering to a method that needs one, for the length of a check."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from semuq._sampling.base import Keep, Sampler


@dataclass(frozen=True, slots=True)
class Loan:
    """The sampler must run on `loop`, to which a user's asynchronous client belongs."""

    sampler: Sampler
    loop: asyncio.AbstractEventLoop
    keep: Keep | None


lent: ContextVar[Loan | None] = ContextVar("lent", default=None)


@contextmanager
def answering(sampler: Sampler, keep: Keep | None = None) -> Iterator[None]:
    """Put it around `asyncio.to_thread(score)`. `keep` is given each call that the method makes."""
    token = lent.set(Loan(sampler, asyncio.get_running_loop(), keep))
    try:
        yield
    finally:
        lent.reset(token)
