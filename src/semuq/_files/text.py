"""The lines of a text file."""

import io
import re
from collections.abc import Iterator
from typing import IO

from semuq._support import MAX_LINE_BYTES

NOT_UTF8 = 'the text is not UTF-8; save the file as UTF-8 (in Excel: "CSV UTF-8")'
TOO_LONG = f"the row is longer than the limit of {MAX_LINE_BYTES // 2**20} MiB"

FENCE = "```"  # around text that was copied from a chat

_UNDECODED = re.compile("[\udc80-\udcff]")


def read_lines(stream: IO[bytes]) -> Iterator[str]:
    """Lines with their ends. One past the limit comes in pieces, all but the last `too_long`."""
    # Escaping bad bytes, rather than stopping at them, lets a reader name their line and go on.
    text = io.TextIOWrapper(stream, encoding="utf-8-sig", errors="surrogateescape", newline="")
    return iter(lambda: text.readline(MAX_LINE_BYTES + 1), "")


def too_long(line: str) -> bool:
    return len(line) > MAX_LINE_BYTES and not line.endswith(("\n", "\r"))


def not_utf8(text: str) -> bool:
    """UTF-16 without a byte-order mark decodes, but about half of it is NUL."""
    if "\0" in text and 3 * text.count("\0") > len(text):
        return True
    return not text.isascii() and bool(_UNDECODED.search(text))
