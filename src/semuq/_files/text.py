"""The lines of a text file."""

import io
import re
from collections.abc import Iterator
from typing import IO

from semuq._errors import InputError
from semuq._support import MAX_LINE_BYTES

TOO_LONG = f"the row is longer than the limit of {MAX_LINE_BYTES // 2**20} MiB"

FENCE = "```"  # around text that was copied from a chat

_UNDECODED = re.compile("[\udc80-\udcff]")


def read_lines(stream: IO[bytes], encoding: str | None) -> Iterator[str]:
    """Lines with their ends. One past the limit comes in pieces, all but the last `too_long`."""
    # Bad bytes are escaped, and not stopped at, so that the message can name their line.
    text = io.TextIOWrapper(stream, encoding or "utf-8", errors="surrogateescape", newline="")
    number = 1
    try:
        for line in iter(lambda: text.readline(MAX_LINE_BYTES + 1), ""):
            if _misread(line):
                raise UnicodeError
            yield line.removeprefix("\ufeff") if number == 1 else line
            number += 1
    except UnicodeError:
        raise InputError(
            f"line {number}: the text is not {encoding or 'UTF-8'}. Name the file's encoding with "
            "--encoding, such as cp1252 (Excel's plain CSV in Western Europe and the Americas) or "
            "utf-16 (Excel's Unicode text, PowerShell's >)"
        ) from None


def too_long(line: str) -> bool:
    return len(line) > MAX_LINE_BYTES and not line.endswith(("\n", "\r"))


def _misread(line: str) -> bool:
    if "\0" in line and 3 * line.count("\0") > len(line) > 8:
        return True  # UTF-16 without a byte-order mark decodes, but about half of it is NUL
    if line.isascii() or not (bad := _UNDECODED.search(line)):
        return False
    # A line of JSON that is still being written may end inside a character, and is one bad row.
    return not (line[0] == "{" and bad.end() > len(line) - 3 and line[-1] > "\udc00")
