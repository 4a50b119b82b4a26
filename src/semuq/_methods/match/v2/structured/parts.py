"""The parts of one structured answer that a program acts on."""

from typing import Any, NamedTuple

from semuq._methods.match.v2.structured.documents import leaves, places, pointer, read_json
from semuq._methods.match.v2.structured.fields import is_comment
from semuq._methods.match.v2.structured.options import StructuredOptions
from semuq._methods.match.v2.structured.recognition import blocks_of, chosen_kind
from semuq._rows import Row


class Part(NamedTuple):
    """`answer[start:end]`: a block of code, or the value of the field at `path`."""

    start: int
    end: int
    path: str | None = None
    value: Any = None
    is_comment: bool = False  # on other fields, as a "reason" is


def structured_parts(row: Row, options: StructuredOptions) -> list[Part] | None:
    """None if the answer is prose. Raises `Malformed` or `TooLarge` for its JSON."""
    answer = row.answer or ""
    if (found := chosen_kind(row, [answer], options)) is None:
        return None
    blocks = blocks_of(answer, found.kind, row.question)
    if found.kind != "json":
        return [Part(block.start, block.end) for block in blocks]
    _, start, end, *_ = blocks[0]
    fields = dict(leaves(read_json(answer[start:end], options.ignored())))
    decides = not all(map(is_comment, fields))
    return [
        Part(*span, pointer(path), fields[path], decides and is_comment(path))
        for path, span in places(answer, start, end).items()
        if path in fields
    ]
