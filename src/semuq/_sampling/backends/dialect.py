"""What one model on one endpoint accepts, learnt from its replies and never from its name."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from semuq._replies import CHAT, Format, Reply
from semuq._transport.failures import CallError
from semuq._transport.retrying import Response

# Where a refusal names several ("temperature and top_p cannot both be set"), the first goes.
_OPTIONAL = ("top_logprobs", "logprobs", "seed", "top_p", "temperature")
_TOO_LONG = re.compile(r"context.(length|size|window)|too (long|many tokens)")


@dataclass(frozen=True, slots=True)
class Dialect:
    most_choices: int = 128
    refused: frozenset[str] = frozenset()
    token_limit: str | None = None  # its name, once that is settled
    streams: bool = False
    litellm_cache: bool = False
    thinks_aloud: bool = False

    @classmethod
    def of(cls, format: Format) -> Self:
        """What is known of an API before any call."""
        most = 1 if "n" in format.lacks else cls().most_choices
        return cls(most, format.lacks, None if format is CHAT else "max_tokens")

    def request(self, settings: Mapping[str, Any], n: int) -> dict[str, Any]:
        """The fields that ask for `n` choices with as many of `settings` as are accepted."""
        fields = {
            (self.token_limit or name) if name == "max_tokens" else name: value
            for name, value in settings.items()
            if _label(name, value) not in self.refused
        }
        if "logprobs" not in fields:
            fields.pop("top_logprobs", None)
        if n > 1:  # some models refuse even n=1
            fields["n"] = n
        if self.streams:
            fields.update(stream=True, stream_options={"include_usage": True})
        if self.litellm_cache:
            fields["cache"] = {"no-cache": True}
        return fields

    def after(self, error: CallError, sent: Mapping[str, Any]) -> Self | None:
        """The dialect to try after a refusal of `sent`, or None where our fields are not why."""
        said = f"{error.code} {error.message}".lower()
        if error.forbids_logprobs and "logprobs" in sent:
            return replace(self, refused=self.refused | {"logprobs"})
        # Some gateways report a parameter that the upstream lacks as their own failure.
        refusal = error.status in (400, 422) or (error.status == 500 and "support" in said)
        if not refusal or error.filtered or _TOO_LONG.search(said):
            return None
        named = error.param if error.param in sent else said
        if not self.token_limit and re.search("max_(completion_)?tokens", named):
            return replace(self, token_limit="max_completion_tokens")
        for name in _OPTIONAL:
            if name in sent and name.replace("_", "") in re.sub("[_-]", "", named):
                return replace(self, refused=self.refused | {_label(name, sent[name])})
        if "n" in sent:  # its refusal need not name it, but may state the cap
            caps = [int(cap) for cap in re.findall(r"\b[1-9]\d{0,2}\b", said)]
            return replace(self, most_choices=max([1, *(c for c in caps if c < sent["n"])]))
        if "seed" in sent:
            return replace(self, refused=self.refused | {"seed"})
        return replace(self, streams=True) if "stream" in said and not self.streams else None

    def seeing(self, response: Response, replies: list[Reply], asked: int) -> "Dialect":
        """With what a call that worked has shown."""
        return self | Dialect(
            most_choices=len(replies) if len(replies) < asked else self.most_choices,
            litellm_cache="x-litellm-cache-key" in response.headers,
            thinks_aloud=any(reply.after_thought for reply in replies),
        )

    def __or__(self, other: "Dialect") -> "Dialect":
        """All that two calls have learnt."""
        return Dialect(
            min(self.most_choices, other.most_choices),
            self.refused | other.refused,
            self.token_limit or other.token_limit,
            self.streams or other.streams,
            self.litellm_cache or other.litellm_cache,
            self.thinks_aloud or other.thinks_aloud,
        )


def _label(name: str, value: Any) -> str:
    # A model that refuses temperature 0 often takes 1.
    return f"{name}={value}" if name == "temperature" else name
