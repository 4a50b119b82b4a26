"""The operator's choices: the flags of `semuq serve`, and the arguments of `create_app`."""

import math
import re
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from semuq._best import Which
from semuq._errors import InputError
from semuq._support import MAX_SAMPLES

KEY_VARIABLES = {"api_key": "SEMUQ_API_KEY", "upstream_key": "SEMUQ_UPSTREAM_KEY"}
_FOR_WITHHOLDING = ("fallback", "withhold_tool_calls", "withhold_small_talk")

_proxy = partial(Option, rich_help_panel="Proxy")
_access = partial(Option, rich_help_panel="Access and limits")


@dataclass(frozen=True, kw_only=True, repr=False)
class Access:
    """Who may call, and how much they may ask for."""

    api_key: Annotated[
        str | None,
        _access(envvar=KEY_VARIABLES["api_key"], help="Callers must send it as their key."),
    ] = None
    allow_host: Annotated[
        list[str] | None,
        _access(metavar="NAME", help="A host name to answer to without a key. Repeatable."),
    ] = None
    max_body_bytes: Annotated[int, _access(min=1, help="Larger bodies get 413.")] = 8 * 2**20
    max_samples: Annotated[int, _access(min=2, max=MAX_SAMPLES, help="Rows with more get 422.")] = (
        128
    )
    max_requests: Annotated[int, _access(min=1, help="With so many at once, others get 429.")] = 256
    score_timeout: Annotated[
        float | None,
        _access(help="Seconds to score a row.", show_default="25; for slow methods 300"),
    ] = None

    def __post_init__(self) -> None:
        _check_key("--api-key", self.api_key)
        _check_seconds("--score-timeout", self.score_timeout)


@dataclass(frozen=True, kw_only=True, repr=False)
class ProxySettings:
    """Where requests go, how they are sampled, and what becomes of a doubtful answer.

    A sampling setting left as None comes from the calibration, or else from the defaults.
    """

    upstream: Annotated[
        str | None,
        _proxy(metavar="URL", help="The base URL of an API like OpenAI's or Anthropic's."),
    ] = None
    upstream_key: Annotated[
        str | None,
        _proxy(envvar=KEY_VARIABLES["upstream_key"], help="Sent upstream in place of a caller's."),
    ] = None
    upstream_timeout: Annotated[float, _proxy(help="Seconds that it may be silent.")] = 600.0
    allow_route: Annotated[
        list[str] | None,
        _proxy(metavar="ROUTE", help="Also pass this on, such as 'GET /v1/files*'. Repeatable."),
    ] = None
    n: Annotated[
        int | None, _proxy("--samples", "-n", help="Samples for each answer.", show_default="10")
    ] = None
    temperature: Annotated[float | None, _proxy(help="Of the samples.", show_default="1")] = None
    top_p: Annotated[float | None, _proxy(help="Of the samples.", show_default="0.95")] = None
    max_tokens: Annotated[
        int | None, _proxy(min=1, help="Of each sample.", show_default="the caller's, or 600")
    ] = None
    sample_model: Annotated[
        str | None,
        _proxy(help="The upstream's model for the samples.", show_default="the caller's"),
    ] = None
    provider_tools: Annotated[
        bool,
        _proxy("--provider-tools", help="Draw samples even if the provider's tools may then act."),
    ] = False
    reply: Annotated[
        Which | None,
        _proxy(
            help="best sends the best-supported of answer and samples, and buffers streams.",
            show_default="first",
        ),
    ] = None
    share: Annotated[float, _proxy(help="The share of requests to score, 0 to 1.")] = 1.0
    sample_timeout: Annotated[
        float, _proxy(help="Seconds that a finished answer waits for its samples.")
    ] = 60.0
    on_doubt: Annotated[
        Literal["annotate", "withhold"],
        _proxy(help="For an answer that the calibration rejects. Withholding buffers streams."),
    ] = "annotate"
    on_failure: Annotated[
        Literal["pass", "withhold"] | None,
        _proxy(help="For an answer that could not be checked.", show_default="as for doubt"),
    ] = None
    withhold_tool_calls: Annotated[
        bool, _proxy("--withhold-tool-calls", help="Withhold tool calls as other answers are.")
    ] = False
    withhold_small_talk: Annotated[
        bool, _proxy("--withhold-small-talk", help="Also withhold a reply that asserts nothing.")
    ] = False
    fallback: Annotated[str, _proxy(help="Said in place of a withheld answer.")] = (
        "I am not sure enough to answer that."
    )
    record: Annotated[
        Path | None,
        _proxy(metavar="FILE", help="Append prompts, answers and samples to this .jsonl file."),
    ] = None

    def __post_init__(self) -> None:
        changed = [f.name for f in fields(self) if getattr(self, f.name) != f.default]
        # A key may lie in the environment, whether or not this server is a proxy.
        if self.upstream is None and (idle := [n for n in changed if n != "upstream_key"]):
            raise InputError(f"{_flag(idle[0])} needs --upstream URL")
        if not self.withholds and (idle := [n for n in changed if n in _FOR_WITHHOLDING]):
            raise InputError(f"{_flag(idle[0])} needs --on-doubt withhold or --on-failure withhold")
        _check_key("--upstream-key", self.upstream_key)
        _check_seconds("--sample-timeout", self.sample_timeout)
        _check_seconds("--upstream-timeout", self.upstream_timeout)
        if not 0 <= self.share <= 1:
            raise InputError(f"--share must be from 0 to 1, such as 0.1, not {self.share:g}")
        for route in self.allow_route or ():
            if not re.fullmatch(r"([A-Z]+ )?/v1/\S+", route):
                raise InputError(f"--allow-route takes '/v1/PATH' or 'GET /v1/PATH', not {route!r}")

    @property
    def longest_exchange(self) -> float:
        """Seconds for a whole request, so that a reply that trickles in for ever also ends."""
        return 6 * self.upstream_timeout + self.sample_timeout

    @property
    def withholds(self) -> bool:
        return "withhold" in (self.on_doubt, self.on_failure)

    @property
    def withholds_failures(self) -> bool:
        return (self.on_failure or self.on_doubt) == "withhold"


def _check_key(option: str, key: str | None) -> None:
    if key is not None and not (key and key == key.strip() and key.isascii() and key.isprintable()):
        raise InputError(f"{option} must be printable ASCII, with no space or line break around it")


def _check_seconds(option: str, seconds: float | None) -> None:
    if seconds is not None and not 0 < seconds < math.inf:
        raise InputError(f"{option} must be above 0, not {seconds:g}")


def _flag(name: str) -> str:
    return "-n" if name == "n" else f"--{name.replace('_', '-')}"
