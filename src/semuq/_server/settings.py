"""The operator's choices. Nothing in a request can change them."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from semuq._errors import InputError

OnDoubt = Literal["annotate", "withhold"]
OnFailure = Literal["pass", "withhold"]

MAX_ROWS = 10_000
DEFAULT_FALLBACK = "I am not sure enough to answer that."
DEFAULT_SAMPLE_TIMEOUT = 60.0


def _check_key(option: str, key: str | None) -> None:
    if key is not None and not (key and key == key.strip() and key.isascii() and key.isprintable()):
        raise InputError(f"{option} must be printable ASCII, with no space or line break around it")


@dataclass(frozen=True, slots=True, kw_only=True)
class Access:
    """Who may call, and how much they may ask for."""

    api_key: str | None = field(default=None, repr=False)
    hosts: tuple[str, ...] = ()
    max_body_bytes: int = 8 * 2**20
    max_samples: int = 128
    max_requests: int = 256

    def __post_init__(self) -> None:
        _check_key("--api-key", self.api_key)


DEFAULT_ACCESS = Access()


@dataclass(frozen=True, slots=True, kw_only=True)
class ProxySettings:
    """Where chat requests go, how they are sampled, and what becomes of a doubtful answer.

    A sampling setting left as None comes from the calibration, or else from the defaults.
    """

    upstream: str
    upstream_key: str | None = field(default=None, repr=False)
    n: int | None = None
    temperature: float | None = None
    top_p: float | None = None
    max_tokens: int | None = None
    share: float = 1.0
    sample_timeout: float = DEFAULT_SAMPLE_TIMEOUT
    on_doubt: OnDoubt = "annotate"
    on_failure: OnFailure = "pass"
    fallback: str = DEFAULT_FALLBACK
    record: Path | None = None

    def __post_init__(self) -> None:
        _check_key("--upstream-key", self.upstream_key)
        if not 0 <= self.share <= 1:
            raise InputError(f"--share must be from 0 to 1, such as 0.1, not {self.share:g}")
        if not 0 < self.sample_timeout < math.inf:
            raise InputError(f"--sample-timeout must be above 0, not {self.sample_timeout:g}")
        if self.fallback != DEFAULT_FALLBACK and not self.withholds:
            raise InputError("--fallback needs --on-doubt withhold or --on-failure withhold")

    @property
    def withholds(self) -> bool:
        return "withhold" in (self.on_doubt, self.on_failure)
