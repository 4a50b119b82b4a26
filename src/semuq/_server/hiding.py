"""Take the operator's secrets out of the upstream's bytes."""

from collections.abc import AsyncGenerator, AsyncIterable

from semuq._transport.secrets import real_keys, redact


class Hider:
    """A placeholder such as "anything" is hidden in errors, and stays in answers."""

    def __init__(self, secrets: frozenset[str]) -> None:
        self._secrets = secrets
        # Digits alone could be part of a number in the reply's JSON.
        self._real = [key for key in real_keys(secrets) if not key.isdigit()]

    def in_error(self, data: bytes) -> bytes:
        return redact(data, self._secrets)

    async def in_stream(self, pieces: AsyncIterable[bytes]) -> AsyncGenerator[bytes]:
        """An end of a piece that could begin a key waits for the next piece."""
        rest = b""
        async for piece in pieces:
            data = redact(rest + piece, self._real)
            cut = min((_start_at_end(key.encode(), data) for key in self._real), default=len(data))
            rest = data[cut:]
            yield data[:cut]
        if rest:
            yield rest


def _start_at_end(key: bytes, data: bytes) -> int:
    at = data.find(key[0], max(len(data) - len(key), 0))
    while at >= 0 and not key.startswith(data[at:]):
        at = data.find(key[0], at + 1)
    return at if at >= 0 else len(data)
