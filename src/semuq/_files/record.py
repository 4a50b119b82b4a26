"""One row of a user's file."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(slots=True)
class Record:
    """`original` holds the user's columns, and `fields` the same row under semuq's own keys.

    A row that cannot be read has an `error`, which does not repeat its `place` ("line 12").
    """

    place: str
    original: dict[str, Any] = field(default_factory=dict)
    fields: dict[str, Any] = field(default_factory=dict)
    error: str | None = None
