"""A streamed reply: its server-sent events, and which of them wait for the score."""

import json
import re
from codecs import BOM_UTF8
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Generic, TypeVar

from semuq._replies.base import Json
from semuq._replies.format import Format

T = TypeVar("T")
_BLANK_LINE = re.compile(rb"(?>\r\n|\r|\n){2}")
_FIELDS = (b"", b"data", b"event", b"id", b"retry")


@dataclass(frozen=True, slots=True)
class Event:
    """`data` is empty for a comment and for [DONE], which is `done`.

    What is no JSON object is `unreadable`, and its `data` holds it as "text".
    """

    raw: bytes
    data: Json
    done: bool = False
    unreadable: bool = False


class EventParser:
    def __init__(self) -> None:
        self._rest = bytearray()

    def feed(self, data: bytes) -> list[Event]:
        """The events that `data` completes. Only new bytes are searched."""
        seen = max(len(self._rest) - 2, 0)
        self._rest += data
        ends = [0, *(found.end() for found in _BLANK_LINE.finditer(self._rest, seen))]
        events = [_event(bytes(self._rest[a:b])) for a, b in pairwise(ends)]
        del self._rest[: ends[-1]]
        return events

    def close(self) -> list[Event]:
        """The last event, where no blank line followed it."""
        return [_event(bytes(self._rest).rstrip() + b"\n\n")] if self._rest.strip() else []


class Tail(Generic[T]):
    """Gathers a stream, and holds back its closing events, or with `hold_all` every one.

    `held` are the items that still wait. The last of them are the events in `closing`.
    """

    def __init__(self, format: Format, hold_all: bool = False) -> None:
        self._format, self._hold_all = format, hold_all
        self._events: list[Json] = []
        self.held: list[T] = []
        self.closing: list[Json] = []

    def add(self, event: Json, item: T) -> list[T]:
        """Note `event`, which the caller has as `item`, and give the items that may go out now."""
        self._events.append(event)
        self.held.append(item)
        if self._format.is_closing(event):
            self.closing.append(event)
        elif self.closing and event in ({}, {"type": "ping"}):
            self.held.pop()  # after the end, it has no connection to keep alive
        else:
            self.closing = []
        if self.closing or self._hold_all:
            return []
        ready, self.held = self.held, []
        return ready

    def body(self, done: bool = False) -> Json:
        """The reply so far as a whole body. `done` says that [DONE] was seen."""
        return self._format.gather(self._events, done)


def _event(raw: bytes) -> Event:
    lines = [line.partition(b":") for line in raw.removeprefix(BOM_UTF8).splitlines() if line]
    text = b"\n".join(value for name, _, value in lines if name == b"data").strip()
    data: Any = None
    if all(name in _FIELDS for name, _, _ in lines):
        with suppress(ValueError, RecursionError):
            data = json.loads(text) if text not in (b"", b"[DONE]") else {}
    if isinstance(data, dict):
        return Event(raw, data, text == b"[DONE]")
    return Event(raw, {"text": raw.decode(errors="replace")}, unreadable=True)
