"""Tell a cache's copy from a new sample. Equal texts prove nothing: a sure model gives them."""

from collections import deque

from semuq._replies.chat import part, read_usage
from semuq._sampling.transport import Response

# Ollama has only 999 ids, which repeat by chance; ids this long do not.
_UNIQUE_ID = 20


class Replays:
    def __init__(self) -> None:
        self._recent: deque[int] = deque(maxlen=256)
        self._counts_tokens = False

    def is_replay(self, response: Response) -> bool:
        """A cache says so in a header, charges nothing, or repeats a reply with its id."""
        body = response.body
        hit = any(
            "cache" in name and value.upper().startswith("HIT")
            for name, value in response.headers.items()
        )
        usage = read_usage(body)
        charged = usage.prompt_tokens + usage.completion_tokens > 0
        self._counts_tokens |= charged
        free = self._counts_tokens and bool(part(body, "usage")) and not charged
        mark = hash((part(body, "id", str), repr(body["choices"])))
        repeated = len(part(body, "id", str)) >= _UNIQUE_ID and mark in self._recent
        self._recent.append(mark)
        return hit or free or repeated
