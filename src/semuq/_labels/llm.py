"""An LLM that an evaluation calls: the one under study, or the judge."""

import os
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from semuq._errors import InputError
from semuq._sampling.base import DEFAULT_CONCURRENCY, LOCAL, Sampler

T = TypeVar("T")


@dataclass(frozen=True)
class Llm:
    """`api_key_env` names the variable that holds the key, so that no file has to hold it."""

    model: str
    base_url: str | None = None
    api_key_env: str | None = None
    concurrency: int = DEFAULT_CONCURRENCY
    extra_body: Mapping[str, Any] = field(default_factory=dict)
    device: str | None = None

    def for_each(self, items: Iterable[T], work: Callable[[Sampler, T], Awaitable[None]]) -> None:
        """Connect, and work through `items` with at most `concurrency` of them under way."""
        from semuq._sampling.connect import connect
        from semuq._sampling.tasks import run, together

        waiting = iter(items)
        # A local model answers one call at a time, and would leave many items half done.
        workers = 1 if self.model.startswith(LOCAL) else self.concurrency

        async def worker(sampler: Sampler) -> None:
            for item in waiting:
                await work(sampler, item)

        async def everything() -> None:
            sampler = connect(
                model=self.model,
                base_url=self.base_url,
                api_key=self._key(),
                concurrency=self.concurrency,
                extra_body=self.extra_body,
                device=self.device,
            )
            try:
                await together(*(worker(sampler) for _ in range(workers)))
            finally:
                await sampler.aclose()

        run(everything())

    def _key(self) -> str | None:
        if self.api_key_env is None:
            return None
        if not (key := os.environ.get(self.api_key_env)):
            # The name is not quoted, in case the key itself was put there.
            raise InputError(f"the variable that api_key_env names for {self.model} is not set")
        return key
