"""Run coroutines side by side, and from code that is not asynchronous."""

import asyncio
import os
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Executor, Future
from contextvars import copy_context
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar

from semuq._errors import InputError
from semuq._support import Lazy

P = ParamSpec("P")
T = TypeVar("T")
_THREAD = "semuq-loop"


async def together(*work: Awaitable[T]) -> list[T]:
    """Like `gather`, but one failure cancels the rest, so that nothing more is paid for."""
    tasks = [asyncio.ensure_future(item) for item in work]
    try:
        return await asyncio.gather(*tasks)
    except BaseException:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        raise


async def in_thread(threads: Executor, call: Callable[..., T], *args: Any, **more: Any) -> T:
    """`asyncio.to_thread` on a pool of our own: the default one has only a few threads."""
    work = partial(copy_context().run, call, *args, **more)
    return await asyncio.get_running_loop().run_in_executor(threads, work)


def start(work: Coroutine[Any, Any, T]) -> Future[T]:
    """Begin `work` on a loop in the background.

    That works where a loop is already running, as in a notebook. The loop lasts, because an
    asynchronous client that the user passes twice keeps connections that belong to it.
    """
    if threading.current_thread().name == _THREAD:
        work.close()
        raise InputError("this blocking call was made in an async function; await its async twin")
    return asyncio.run_coroutine_threadsafe(work, _loop.get())


def run(work: Coroutine[Any, Any, T]) -> T:
    """Wait for `work`, which Ctrl-C cancels."""
    future = start(work)
    try:
        return future.result()
    finally:
        future.cancel()


def blocking(function: Callable[P, Coroutine[Any, Any, T]], name: str) -> Callable[P, T]:
    """The twin of an async function that waits for its result."""

    @wraps(function)
    def twin(*args: P.args, **more: P.kwargs) -> T:
        return run(function(*args, **more))

    twin.__name__ = twin.__qualname__ = name
    return twin


def _new_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name=_THREAD, daemon=True).start()
    return loop


def _forget_loop() -> None:
    global _loop
    _loop = Lazy(_new_loop)


_loop = Lazy(_new_loop)
if hasattr(os, "register_at_fork"):  # a child has the loop, but not the thread that ran it
    os.register_at_fork(after_in_child=_forget_loop)
