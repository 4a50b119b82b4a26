"""Where a sample's document differs from the answer's."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from semuq._methods.match.v2.structured.alignment import align
from semuq._methods.match.v2.structured.documents import Path
from semuq._methods.match.v2.structured.fields import (
    Schema,
    is_free_text,
    keeps_order,
    same_string,
)
from semuq._methods.match.v2.structured.programs import same_program

# The arguments of each call, by the name of its function.
Calls = Mapping[str, list[Any]]


class Difference(NamedTuple):
    """`path` is a place in the answer, or one that the answer lacks. None stands for absent."""

    path: Path
    ours: Any
    theirs: Any
    free_text: bool = False


class Comparison:
    def __init__(self, question: str | None) -> None:
        self._question = question
        self.differences: list[Difference] = []

    def calls(self, ours: Calls, theirs: Calls, tools: Mapping[str, Any]) -> None:
        """Calls pair up by function and arguments. One of its kind has no index in its path."""
        for name in {**ours, **theirs}:
            our_calls, their_calls = ours.get(name, []), theirs.get(name, [])
            schema = Schema.of(tools.get(name))
            if len(our_calls) > 1:
                self._items(our_calls, their_calls, (name,), schema, ordered=False)
            elif len(our_calls) == len(their_calls):
                self.values(our_calls[0], their_calls[0], (name,), schema)
            else:
                shown = their_calls[0] if len(their_calls) == 1 else their_calls or None
                self.differences.append(Difference((name,), next(iter(our_calls), None), shown))

    def values(self, ours: Any, theirs: Any, path: Path, schema: Schema) -> None:
        if isinstance(ours, dict) and isinstance(theirs, dict):
            self._objects(ours, theirs, path, schema)
        elif isinstance(ours, list) and isinstance(theirs, list):
            ordered = keeps_order(path, schema, ours + theirs, self._question)
            self._items(ours, theirs, path, schema.inside(0), ordered)
        elif ours == theirs and isinstance(ours, bool) == isinstance(theirs, bool):
            return
        elif isinstance(ours, str) and isinstance(theirs, str):
            self._strings(ours, theirs, path, schema)
        else:
            self.differences.append(Difference(path, ours, theirs))

    def _objects(
        self, ours: dict[str, Any], theirs: dict[str, Any], path: Path, schema: Schema
    ) -> None:
        for key in {**ours, **theirs}:
            if isinstance(value := ours.get(key), str) and value == theirs.get(key):
                continue
            inner = schema.inside(key)
            default = inner.get("default")
            our_value, their_value = ours.get(key, default), theirs.get(key, default)
            if not (our_value in (None, []) and their_value in (None, [])):
                self.values(our_value, their_value, (*path, key), inner)

    def _items(
        self, ours: list[Any], theirs: list[Any], path: Path, schema: Schema, ordered: bool
    ) -> None:
        in_place = {i: i for i in range(min(len(ours), len(theirs)))}
        partners, equals = (in_place, set()) if ordered else align(ours, theirs)
        for i, item in enumerate(ours):
            if i not in partners:
                self.differences.append(Difference((*path, i), item, None))
            elif i not in equals:
                self.values(item, theirs[partners[i]], (*path, i), schema)
        extra = sorted(set(range(len(theirs))).difference(partners.values()))
        for i, place in enumerate(extra, len(ours)):
            self.differences.append(Difference((*path, i), None, theirs[place]))

    def _strings(self, ours: str, theirs: str, path: Path, schema: Schema) -> None:
        same = same_program(ours, theirs)
        if same is None and not same_string(path, schema, ours, theirs):
            free_text = bool(ours.strip() and theirs.strip()) and is_free_text(
                path, schema, ours, theirs
            )
            self.differences.append(Difference(path, ours, theirs, free_text))
        elif same is False:
            self.differences.append(Difference(path, ours, theirs))
