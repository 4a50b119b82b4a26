"""Run coroutines side by side, and from code that is not asynchronous."""

import asyncio
import inspect
import os
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from concurrent.futures import Executor, Future
from contextvars import copy_context
from functools import partial, wraps
from typing import Any, Generic, ParamSpec, TypeVar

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


async def for_each(items: Iterable[T], work: Callable[[T], Awaitable[Any]], at_once: int) -> None:
    waiting = iter(items)

    async def worker() -> None:
        for item in waiting:
            await work(item)

    await together(*(worker() for _ in range(at_once)))


class DaemonThreads(Executor):
    """A thread for each call. One that is given up on holds up neither others nor the exit."""

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        future: Future[T] = Future()

        def work() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(fn(*args, **kwargs))
                except BaseException as error:
                    future.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        return future


async def call_in(threads: Executor, call: Callable[..., Any], *args: Any, **more: Any) -> Any:
    """The result of a function, sync or async. The default pool has too few threads for this."""
    work = partial(copy_context().run, call, *args, **more)
    result = await asyncio.get_running_loop().run_in_executor(threads, work)
    return await result if inspect.isawaitable(result) else result


class PerLoop(Generic[T]):
    """One value for each running loop: connections and semaphores belong to theirs."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._values: dict[asyncio.AbstractEventLoop, T] = {}

    def get(self) -> T:
        if (loop := asyncio.get_running_loop()) not in self._values:
            for closed in [old for old in list(self._values) if old.is_closed()]:
                self._values.pop(closed, None)
            self._values[loop] = self._make()
        return self._values[loop]

    def pop(self) -> T | None:
        return self._values.pop(asyncio.get_running_loop(), None)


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
