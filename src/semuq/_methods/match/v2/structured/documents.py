"""Read JSON within the limits, and find the place of each of its values."""

import json
import math
import re
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from semuq._methods.match.v2.structured.options import (
    MAX_ITEMS,
    MAX_VALUES,
    Malformed,
    TooLarge,
)
from semuq._support import MAX_NESTING

Path = tuple[str | int, ...]

_TOO_DEEP = f"its JSON is nested more than {MAX_NESTING} deep"
_BETWEEN_VALUES = re.compile(r"\s*(?:</tool_call>\s*<tool_call>\s*)?(?=\{)")
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}\[\]]|[^\s,:{}\[\]"]+')


def _finite(digits: str) -> float:
    if not math.isfinite(number := float(digits)):
        raise ValueError(digits)
    return number


_DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)


def _values(text: str, start: int) -> tuple[list[Any], int]:
    """One value, or objects that follow each other as in JSON Lines, and where they end."""
    value, end = _DECODER.raw_decode(text, start)
    values = [value]
    while isinstance(value, dict) and (gap := _BETWEEN_VALUES.match(text, end)):
        value, end = _DECODER.raw_decode(text, gap.end())
        values.append(value)
    return values, end


def json_end(text: str, start: int) -> int | None:
    """Where the JSON that starts here ends; None if it is malformed."""
    try:
        return _values(text, start)[1]
    except RecursionError:
        return len(text)
    except ValueError:
        return None


def read_json(source: str, ignored: Sequence[str] = (), root: Path = ()) -> Any:
    """The document without its ignored fields. Raises `Malformed` or `TooLarge`."""
    source = source.strip().lstrip("\ufeff")
    try:
        values, end = _values(source, 0)
        if "\\ud" in source or "\\uD" in source:  # half a surrogate pair cannot be written out
            json.dumps(values, ensure_ascii=False).encode()
    except RecursionError:
        raise TooLarge(_TOO_DEEP) from None
    except ValueError:
        raise Malformed from None
    if end < len(source):
        raise Malformed
    document = values[0] if len(values) == 1 else values
    if source.count(",") >= MAX_ITEMS or source.count("[") + source.count("{") > MAX_NESTING:
        _check_limits(document)
    return _without(document, root, ignored) if ignored else document


def _check_limits(document: Any) -> None:
    level, count = [document], 0
    for _ in range(MAX_NESTING + 1):
        containers = [value for value in level if isinstance(value, dict | list)]
        if not containers:
            return
        if any(isinstance(value, list) and len(value) > MAX_ITEMS for value in containers):
            raise TooLarge(f"a list in its JSON has more than {MAX_ITEMS:,} items")
        if (count := count + sum(map(len, containers))) > MAX_VALUES:
            raise TooLarge(f"its JSON has more than {MAX_VALUES:,} values")
        level = [v for c in containers for v in (c.values() if isinstance(c, dict) else c)]
    raise TooLarge(_TOO_DEEP)


def is_ignored(path: Path, ignored: Sequence[str]) -> bool:
    """Whether the field at `path`, or one that holds it, is to be left out."""
    steps = pointer(path).split("/")
    for pattern in ignored:
        wanted = pattern.split("/")
        if pattern in path or (
            not wanted[0]
            and len(wanted) <= len(steps)
            and all(step in ("*", found) for step, found in zip(wanted, steps, strict=False))
        ):
            return True
    return False


def _without(value: Any, path: Path, ignored: Sequence[str]) -> Any:
    if isinstance(value, list):
        return [_without(item, (*path, i), ignored) for i, item in enumerate(value)]
    if isinstance(value, dict):
        kept = (key for key in value if not is_ignored((*path, key), ignored))
        return {key: _without(value[key], (*path, key), ignored) for key in kept}
    return value


def pointer(path: Path) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Every value that holds no other, in order."""
    if value and isinstance(value, dict | list):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, (*path, step))
    else:
        yield path, value


def frozen(value: Any) -> Hashable:
    """Equal for equal documents. To Python, true is 1."""
    if isinstance(value, dict):
        return frozenset([(key, frozen(inner)) for key, inner in value.items()])
    if isinstance(value, list):
        return tuple(map(frozen, value))
    return (bool, value) if isinstance(value, bool) else value


def places(text: str, start: int, end: int) -> dict[Path, tuple[int, int]]:
    """The span of each leaf of the valid JSON in `text[start:end]`, inside any quotes."""
    spans: dict[Path, tuple[int, int]] = {}
    path: list[Any] = [0]  # an index in a list; in an object a key, or None before one
    for token in _TOKEN.finditer(text, start, end):
        first = token[0][0]
        if first in "{[":
            path.append(None if first == "{" else 0)
            continue
        if first in "}]":
            path.pop()
        elif path[-1] is None:
            path[-1] = json.loads(token[0])
            continue
        elif len(path) > 1 or not spans:
            quoted = first == '"' and len(token[0]) > 2
            spans[tuple(path)] = token.start() + quoted, token.end() - quoted
        else:
            continue
        path[-1] = path[-1] + 1 if isinstance(path[-1], int) else None
    return spans if path[0] > 1 else {steps[1:]: span for steps, span in spans.items()}
