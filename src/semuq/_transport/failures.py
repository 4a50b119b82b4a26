"""Read an endpoint's error, and decide what it means for the run."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

from semuq._replies import part

_NO_CREDIT = re.compile(
    r"insufficient_quota|credit.balance|billing_not_active|spend_limit_exceeded|budget_exceeded"
)
_FILTERED = re.compile(r"content.?(filter|policy)|moderation|flagged", re.IGNORECASE)
_BAD_KEY = re.compile(
    r"API_KEY_(INVALID|EXPIRED)|^(api key (not valid|expired)|(invalid|incorrect) api.key)",
    re.I | re.M,
)
_TOO_LARGE = re.compile(
    r"(input|prompt|text).{0,40}too (large|long)|exceeds? .{0,30}context", re.IGNORECASE
)
_ADVICE = {
    401: "check the key: OPENAI_API_KEY, ANTHROPIC_API_KEY, or for `semuq serve` the upstream's",
    403: "check that the key may use this model",
    404: "check the model's name, and the base URL, which usually ends in /v1",
}


@dataclass(eq=False)
class CallError(Exception):
    """One call went wrong. `status` is None where no reply came."""

    message: str
    status: int | None = None
    code: str = ""
    param: str = ""
    wait: float | None = None
    final: bool = False

    def __str__(self) -> str:
        return self.message if self.status is None else f"HTTP {self.status}: {self.message}"

    @property
    def filtered(self) -> bool:
        """The provider will not answer this prompt."""
        return self.status in (400, 403) and bool(_FILTERED.search(f"{self.code} {self.message}"))

    @property
    def forbids_logprobs(self) -> bool:
        return self.status == 403 and bool(re.search(r"log.?prob", self.message, re.IGNORECASE))

    @property
    def too_large(self) -> bool:
        """The input is more than the model takes, which some servers call their own failure."""
        return self.status in (400, 413, 422, 500) and bool(_TOO_LARGE.search(self.message))

    @property
    def advice(self) -> str | None:
        """What the user must do, where no other prompt could succeed either."""
        said = f"{self.code}\n{self.message}"
        if self._credit_is_held or self.filtered or self.forbids_logprobs:
            return None
        if self.status == 402 or _NO_CREDIT.search(said):
            return "the account has no credit left"
        return _ADVICE.get(
            401 if self.status == 400 and _BAD_KEY.search(said) else self.status or 0
        )

    @property
    def passing(self) -> bool:
        """The same call may well succeed later."""
        status = self.status
        busy = status is None or status in (408, 409, 429) or status >= 500 or self._credit_is_held
        return busy and not (self.final or self.too_large)

    @property
    def _credit_is_held(self) -> bool:
        """By calls that are still running, and will free it."""
        return self.status == 402 and "in_flight" in self.code


class TimedOutError(CallError):
    @classmethod
    def after(cls, seconds: float) -> "TimedOutError":
        return cls(f"no reply in {seconds:g} s (raise --timeout, or lower --concurrency)")


class UnreachableError(CallError):
    pass


def framework_error(error: Exception) -> CallError:
    """What a framework raised. It has had its own retries, and most carry the HTTP status."""
    status = getattr(error, "status_code", None)
    known = status if isinstance(status, int) else None
    return CallError(f"{type(error).__name__}: {error}", known, final=True)


def read_error(status: int, body: Any, headers: Mapping[str, str]) -> CallError:
    """Errors come as OpenAI's object, inside a list, as a bare `detail`, or as plain text."""
    if isinstance(body, list) and body:
        body = body[0]
    error = (body.get("error") or body) if isinstance(body, dict) else body
    if status == 200:  # a gateway that had begun its reply puts the real status in the body
        status = part(error, "code", int) if 400 <= part(error, "code", int) < 600 else 502
    details = [*part(error, "details", list), part(error, "metadata")]
    codes = [part(item, name, str) for item in details for name in ("reason", "limit_source")]
    return CallError(
        _message(error),
        status,
        code=" ".join([part(error, "type", str), part(error, "code", str), *codes]),
        param=part(error, "param", str),
        wait=_retry_after(headers, details),
        final=headers.get("x-should-retry") == "false",
    )


def _message(error: Any) -> str:
    # A validation error's `input` repeats the request, and so would name every parameter.
    details = [
        f"{'.'.join(map(str, part(item, 'loc', list)))}: {part(item, 'msg', str)}"
        for item in part(error, "detail", list)
    ]
    text = part(error, "message", str) or part(error, "detail", str) or "; ".join(details)
    # OpenRouter says only "Provider returned error", and quotes the provider beside it.
    text = f"{text} {part(part(error, 'metadata'), 'raw', str)}".strip()
    return text or (error if isinstance(error, str) else json.dumps(error)) or "no message"


def _retry_after(headers: Mapping[str, str], details: list[Any]) -> float | None:
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    for detail in details:  # as Google's APIs say it
        with suppress(ValueError):
            return max(0.0, float(part(detail, "retryDelay", str).removesuffix("s")))
    return None
