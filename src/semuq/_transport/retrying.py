"""Make one call to an endpoint, with retries and a bound on the calls in flight."""

import asyncio
import random
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from semuq._errors import SamplingError
from semuq._replies import part
from semuq._transport.failures import CallError, TimedOutError, UnreachableError
from semuq._transport.secrets import find_secrets, hidden_from_logs, redact
from semuq._transport.tasks import PerLoop

RETRIES = 7
FIRST_WAIT = 0.25
_LONGEST_BACKOFF = 8.0
_LONGEST_RETRY_AFTER = 300.0
_LONGEST_MESSAGE = 600


@dataclass(frozen=True, slots=True)
class Response:
    body: Any
    headers: Mapping[str, str] = field(default_factory=dict)


class Line(Protocol):
    """A way to reach an endpoint."""

    name: str
    secrets: frozenset[str]

    async def send(self, request: dict[str, Any] | None, options: Mapping[str, Any]) -> Response:
        """Posts `request`, or gets where it is None. Raises `CallError`."""

    async def aclose(self) -> None: ...


class Transport:
    def __init__(self, line: Line, concurrency: int, retries: int = RETRIES) -> None:
        self.line = line
        self._slots = PerLoop(lambda: asyncio.Semaphore(concurrency))
        self._retries = retries
        self._reached = False

    def secrets(self, options: Mapping[str, Any]) -> frozenset[str]:
        return self.line.secrets | find_secrets(
            "", *(part(options, name) for name in ("headers", "params"))
        )

    async def call(self, request: dict[str, Any] | None, options: Mapping[str, Any]) -> Response:
        """`options` hold the `path`, and perhaps `headers` and `params`.

        Raises `CallError`, or `SamplingError` where going on with other prompts is useless.
        """
        secrets = self.secrets(options)
        tries = 0
        while True:
            try:
                async with self._slots.get():
                    with hidden_from_logs(secrets):
                        response = await self.line.send(request, options)
            except CallError as error:
                failure = error
            else:
                self._reached = True
                return response
            failure.message = redact(failure.message, secrets)[:_LONGEST_MESSAGE]
            tries += 2 if isinstance(failure, TimedOutError) else 1  # each has been a long wait
            await asyncio.sleep(self._wait(failure, tries))

    def _wait(self, failure: CallError, tries: int) -> float:
        """Seconds until the next try; raises where there is none."""
        name = self.line.name
        if failure.advice:
            raise SamplingError(f"{name} answered {failure} ({failure.advice})")
        # An address that has never answered is more likely wrong than busy.
        patience = self._retries if self._reached else min(self._retries, 2)
        if isinstance(failure, UnreachableError) and tries > patience:
            raise SamplingError(f"cannot reach {name}: {failure}. Is the server running?")
        if not failure.passing or tries > self._retries:
            raise failure from None
        if failure.wait is not None and failure.wait > _LONGEST_RETRY_AFTER:
            raise SamplingError(f"{name} asks to wait {failure.wait:,.0f} s ({failure})")
        backoff = min(FIRST_WAIT * 2.0 ** (tries - 1), _LONGEST_BACKOFF) * random.uniform(0.5, 1)
        return max(failure.wait or 0.0, backoff)
