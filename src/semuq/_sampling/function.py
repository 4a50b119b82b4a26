"""Draw from a user's function, one call a sample."""

import asyncio
import inspect
import os
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from typing import Any

from semuq._errors import InputError, SemuqError
from semuq._sampling.base import FAILED, Draw, Keep, Prompt, Sampling, Usage
from semuq._sampling.replies import read_text
from semuq._sampling.secrets import redact
from semuq._sampling.tasks import in_thread, together

Call = Callable[[Prompt, dict[str, Any]], Awaitable[Draw]]


class OneAtATime:
    """Makes a sampler of `call(prompt, settings)`, which gives one reply or raises."""

    def __init__(self, call: Call, model: str | None, concurrency: int) -> None:
        self._call = call
        self._model = model
        self._slots = asyncio.Semaphore(concurrency)

    async def model(self) -> str | None:
        return self._model

    async def draw(
        self, prompt: Prompt, n: int, sampling: Sampling, keep: Keep | None = None
    ) -> Draw:
        async def one(position: int) -> Draw:
            try:
                async with self._slots:
                    # A copy, since a function may append to the history that it is given.
                    draw = await self._call(deepcopy(prompt), sampling.settings(position))
            except SemuqError:
                raise
            except Exception as error:  # the user's code: one failure is one missing sample
                keys = [value for name, value in os.environ.items() if name.endswith("API_KEY")]
                return Draw((FAILED,), error=redact(f"{type(error).__name__}: {error}", keys))
            draw = Draw(used={"model": self._model}) + draw
            if keep:
                keep(draw)
            return draw

        return sum(await together(*map(one, range(n))), Draw())

    async def aclose(self) -> None:
        pass


def function_call(function: Callable[..., Any], concurrency: int) -> Call:
    """The function is given the prompt, and those settings that it names as parameters."""
    try:
        named = set(list(inspect.signature(function).parameters)[1:])
    except ValueError:  # some built-in callables have no signature
        named = set()
    threads = ThreadPoolExecutor(concurrency)

    async def call(prompt: Prompt, settings: dict[str, Any]) -> Draw:
        given = {name: value for name, value in settings.items() if name in named}
        text = await in_thread(threads, function, prompt, **given)
        if inspect.isawaitable(text):
            text = await text
        if not isinstance(text, str | None):
            raise InputError(
                f"the LLM function must return text or None, not {type(text).__name__}"
            )
        used = {name: given.get(name) for name in settings}
        return Draw((read_text(text),), Usage(requests=1), used)

    return call
