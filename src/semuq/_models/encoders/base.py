"""What SEU needs from an encoder."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, Protocol

from numpy.typing import NDArray


class Seen(NamedTuple):
    """A text as an encoder sees it. Texts with the same `key` get the same vector."""

    key: Hashable
    truncated: bool = False
    unknown_tokens: bool = False


class Encoder(Protocol):
    name: str
    precision: str | None

    def see(self, texts: Sequence[str]) -> list[Seen]: ...

    def embed(self, groups: Sequence[Sequence[Any]]) -> list[NDArray[Any]]:
        """A matrix for each group of keys. A text that could not be embedded gets NaN."""
