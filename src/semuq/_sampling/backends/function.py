"""Draw from a user's function, one call a sample."""

import asyncio
import inspect
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from typing import Any

from semuq._errors import InputError
from semuq._replies import FAILED, Usage, read_reply
from semuq._replies.text import read_text
from semuq._sampling.base import Draw, Keep, Prompt, Sampling
from semuq._transport.secrets import keys_in_environment, redact
from semuq._transport.tasks import PerLoop, call_in, together


class Function:
    """The function is given the prompt, and those settings that it names as parameters."""

    def __init__(self, function: Callable[..., Any], model: str | None, concurrency: int) -> None:
        self._function = function
        self._model = model
        self._slots = PerLoop(lambda: asyncio.Semaphore(concurrency))
        self._threads = ThreadPoolExecutor(concurrency)
        try:
            self._named = list(inspect.signature(function).parameters)[1:]
        except ValueError:  # some built-in callables have no signature
            self._named = []

    async def model(self) -> str | None:
        return self._model

    async def draw(
        self, prompt: Prompt, n: int, sampling: Sampling, keep: Keep | None = None
    ) -> Draw:
        calls = (self._one(prompt, sampling, position, keep) for position in range(n))
        return sum(await together(*calls), Draw())

    async def aclose(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def _one(self, prompt: Prompt, sampling: Sampling, at: int, keep: Keep | None) -> Draw:
        settings = sampling.settings(at)
        given = {name: value for name, value in settings.items() if name in self._named}
        try:
            async with self._slots.get():
                # A copy, since a function may append to the history that it is given.
                text = await call_in(self._threads, self._function, deepcopy(prompt), **given)
        except Exception as error:  # the user's code: one failure is one missing sample
            cause = redact(f"{type(error).__name__}: {error}", keys_in_environment())
            return Draw((FAILED,), error=cause)
        try:
            reply = read_text(text or "") if isinstance(text, str | None) else read_reply(text)
        except TypeError:
            kind = type(text).__name__
            wanted = "text, an assistant message or None"
            raise InputError(f"the LLM function must return {wanted}, not {kind}") from None
        used = {"model": self._model} | {name: given.get(name) for name in settings}
        draw = Draw((sampling.trimmed(reply),), Usage(requests=1), used, error=reply.failure)
        if keep:
            keep(draw)
        return draw
