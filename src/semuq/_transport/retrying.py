"""Make one call to an endpoint, with retries and a bound on the calls in flight."""

import asyncio
import random
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from semuq._errors import SamplingError
from semuq._transport.failures import CallError, TimedOutError, UnreachableError
from semuq._transport.secrets import find_secrets, hidden_from_logs, redact
from semuq._transport.tasks import PerLoop

RETRIES = 7
PATIENCE = 32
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


def caller_options(headers: Mapping[str, Any], params: Mapping[str, Any]) -> dict[str, Any]:
    """The options of calls that carry a caller's own headers and query, and so their keys."""
    return {"headers": headers, "params": params, "secrets": find_secrets("", headers, params)}


class Transport:
    def __init__(
        self, line: Line, concurrency: int, retries: int = RETRIES, timeout: float | None = None
    ) -> None:
        """With a `timeout`, the line's own should be `PATIENCE` times as long."""
        self.line = line
        self._slots = PerLoop(lambda: asyncio.Semaphore(concurrency))
        self._retries = retries
        self._timeout = timeout
        self._patience = 2 * (concurrency - 1)
        self._waiting: PerLoop[dict[asyncio.Timeout, int]] = PerLoop(dict)
        self._reached = False

    def secrets(self, options: Mapping[str, Any]) -> frozenset[str]:
        """Those of the line, and those that `caller_options` found."""
        return self.line.secrets.union(options.get("secrets", ()))

    async def call(self, request: dict[str, Any] | None, options: Mapping[str, Any]) -> Response:
        """`options` hold the `path`, and perhaps `caller_options`.

        Raises `CallError`, or `SamplingError` where going on with other prompts is useless.
        """
        secrets = self.secrets(options)
        tries = 0
        while True:
            try:
                async with self._slots.get():
                    with hidden_from_logs(secrets):
                        response = await self._send(request, options)
            except CallError as error:
                failure = error
            else:
                self._reached = True
                return response
            failure.message = redact(failure.message, secrets)[:_LONGEST_MESSAGE]
            tries += 2 if isinstance(failure, TimedOutError) else 1  # each has been a long wait
            await asyncio.sleep(self._wait(failure, tries))

    async def _send(self, request: dict[str, Any] | None, options: Mapping[str, Any]) -> Response:
        """A server may answer one call at a time, so each reply begins the others' wait anew.

        That happens only as often as a queue could need, or a hung call would never time out.
        """
        if self._timeout is None:
            return await self.line.send(request, options)
        waiting, deadline = self._waiting.get(), asyncio.timeout(self._timeout)
        try:
            async with deadline:
                waiting[deadline] = self._patience
                response = await self.line.send(request, options)
        except TimeoutError:
            raise TimedOutError.after(self._timeout) from None
        finally:
            del waiting[deadline]
        later = asyncio.get_running_loop().time() + self._timeout
        for other, left in waiting.items():
            if left and not other.expired():
                other.reschedule(later)
                waiting[other] -= 1
        return response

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
