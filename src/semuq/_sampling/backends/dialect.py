"""What one model on one endpoint accepts, learnt from its replies and never from its name."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from semuq._transport.failures import CallError

# Where a refusal names several ("temperature and top_p cannot both be set"), the first goes.
_OPTIONAL = ("logprobs", "seed", "top_p", "temperature")
_TOO_LONG = re.compile(r"context.(length|size|window)|too (long|many tokens)")


@dataclass(frozen=True, slots=True)
class Dialect:
    most_choices: int = 128
    refused: frozenset[str] = frozenset()
    token_limit: str = "max_tokens"
    streams: bool = False
    litellm_cache: bool = False
    thinks_aloud: bool = False

    def request(self, settings: Mapping[str, Any], n: int) -> dict[str, Any]:
        """The fields that ask for `n` choices with as many of `settings` as are accepted."""
        fields = {
            self.token_limit if name == "max_tokens" else name: value
            for name, value in settings.items()
            if _label(name, value) not in self.refused
        }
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
        # Some gateways report a parameter that the upstream lacks as their own failure.
        refusal = error.status in (400, 422) or (error.status == 500 and "support" in said)
        if not refusal or error.filtered or _TOO_LONG.search(said):
            return None
        named = error.param if error.param in sent else said
        if "max_tokens" in sent and re.search("max_(completion_)?tokens", named):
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

    def __or__(self, other: "Dialect") -> "Dialect":
        """All that two calls have learnt."""
        return Dialect(
            min(self.most_choices, other.most_choices),
            self.refused | other.refused,
            other.token_limit if self.token_limit == "max_tokens" else self.token_limit,
            self.streams or other.streams,
            self.litellm_cache or other.litellm_cache,
            self.thinks_aloud or other.thinks_aloud,
        )


def _label(name: str, value: Any) -> str:
    # A model that refuses temperature 0 often takes 1.
    return f"{name}={value}" if name == "temperature" else name
