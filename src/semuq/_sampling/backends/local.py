"""Draw from a Hugging Face language model in this process."""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

from semuq._errors import ModelError
from semuq._sampling.base import LOCAL, Draw, Keep, Prompt, Sampling
from semuq._support import Lazy, extra
from semuq._transport.tasks import call_in

with extra("local", "A local LLM (for an endpoint, give a base URL or set OPENAI_API_KEY)"):
    from semuq._sampling.backends.generation import Generator

_BATCH = 32
# The last model stays loaded between questions. One thread runs it, since a batch uses every core.
_load = lru_cache(maxsize=1)(Generator)
_thread = ThreadPoolExecutor(1)


class LocalModel:
    def __init__(self, name: str, device: str | None) -> None:
        self._name = name
        self._generator = Lazy(lambda: _load(name.removeprefix(LOCAL), device))

    async def model(self) -> str:
        return self._name

    async def draw(
        self, prompt: Prompt, n: int, sampling: Sampling, keep: Keep | None = None
    ) -> Draw:
        whole = Draw()
        abandoned = threading.Event()
        try:
            for start in range(0, n, _BATCH):
                positions = range(start, min(start + _BATCH, n))
                draw = await call_in(_thread, self._batch, prompt, positions, sampling, abandoned)
                if keep and not draw.error:
                    keep(draw)
                whole += draw
        finally:
            abandoned.set()
        return whole

    async def aclose(self) -> None:
        pass

    def _batch(
        self, prompt: Prompt, positions: range, sampling: Sampling, abandoned: threading.Event
    ) -> Draw:
        generator = self._generator.get()
        try:
            draw = generator.draw(prompt, positions, sampling, abandoned)
        except RuntimeError as error:  # torch's errors, such as a device that is out of memory
            raise ModelError(f"{self._name} failed: {error}") from error
        used = {"model": self._name, **sampling.settings(), "seed": sampling.seed}
        return Draw(used=used) + draw
