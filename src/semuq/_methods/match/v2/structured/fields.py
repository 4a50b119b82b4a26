"""How a field is compared, going by its schema, its name and its values."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple, Self

from semuq._methods.match.v2.structured.documents import Path

# Fields that comment on the others. A program seldom acts on them.
_COMMENTS = frozenset(
    "reason reasons reasoning rationale explanation justification thought thoughts thinking"
    " analysis summary note notes comment comments description memo details evidence".split()
)
_TEXTS = frozenset(
    "text message body content answer reply response query question subject headline caption"
    " instructions prompt feedback issue task action steps".split()
)
_NAMES = frozenset(
    "id ids name names code sku number email url uri path file filename address street city company"
    " organization vendor merchant date time version key token password command pattern regex"
    " category label status type".split()
)
_SEQUENCES = frozenset(
    "steps ranking ranked sorted ordered sequence route path waypoints stops itinerary args argv"
    " command coordinates sort".split()
)
_ASKS_FOR_ORDER = re.compile(r"(?i)\b(?:sort|rank)(?:ed|ing)?\b|\bin (?:\w+ )?order\b(?! to)")
_WORDS_OF_KEY = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_UNSPACED_TEXT = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
_DECIMAL = re.compile(r"-?\d{1,15}\.\d{1,9}")
_MOST_REFERENCES = 16


class Schema(NamedTuple):
    """A place in a JSON Schema. Whatever is not understood says nothing."""

    root: Any = None
    branches: tuple[Mapping[str, Any], ...] = ()

    @classmethod
    def of(cls, root: Any) -> Self:
        return cls(root)._at([root])

    def inside(self, step: str | int) -> Self:
        if not self.branches:
            return self
        if isinstance(step, int):
            return self._at([branch.get("items") for branch in self.branches])
        return self._at(
            [
                _child(branch.get("properties"), step) or branch.get("additionalProperties")
                for branch in self.branches
            ]
        )

    def get(self, *keywords: str) -> Any:
        found = (branch[word] for branch in self.branches for word in keywords if word in branch)
        return next(found, None)

    def _at(self, nodes: list[Any]) -> Self:
        """The nodes, with all that they refer to or offer as alternatives."""
        branches: list[Mapping[str, Any]] = []
        while nodes and len(branches) < _MOST_REFERENCES:
            if not isinstance(node := nodes.pop(), Mapping):
                continue
            branches.append(node)
            if isinstance(reference := node.get("$ref"), str):
                target = self.root
                for step in reference.split("/")[1:]:
                    target = _child(target, step)
                nodes.append(target)
            for keyword in ("anyOf", "oneOf", "allOf"):
                nodes += node[keyword] if isinstance(node.get(keyword), list) else []
        return self._replace(branches=tuple(branches))


def _child(node: Any, key: str) -> Any:
    return node.get(key) if isinstance(node, Mapping) else None


def field_name(path: Path) -> str:
    return next((step for step in reversed(path) if isinstance(step, str)), "")


@lru_cache(maxsize=4096)
def _words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORDS_OF_KEY.findall(name[:200])) or ("",)


def is_comment(path: Path) -> bool:
    return _words(field_name(path))[-1] in _COMMENTS


def is_free_text(path: Path, schema: Schema, ours: str, theirs: str) -> bool:
    if schema.get("enum", "const", "format", "pattern") is not None:
        return False
    last = _words(field_name(path))[-1]
    length = max(len(t.split()) + len(_UNSPACED_TEXT.findall(t)) // 2 for t in (ours, theirs))
    if last in _COMMENTS or last in _TEXTS:
        return length > 1
    names_only = ours.istitle() and theirs.istitle()
    return last not in _NAMES and length > 3 and not names_only


def same_string(path: Path, schema: Schema, ours: str, theirs: str) -> bool:
    """One word matches exactly. A name of several may differ in case and spacing."""
    if schema.get("enum", "const", "pattern") is not None:
        return False
    words = _words(field_name(path))
    if _DECIMAL.fullmatch(ours) and _DECIMAL.fullmatch(theirs):
        return words[-1] not in _NAMES and float(ours) == float(theirs)
    ours_words = ours.casefold().split()
    is_verbatim = words[-1] in ("command", "pattern", "regex", "password", "path", "code")
    return len(ours_words) > 1 and not is_verbatim and ours_words == theirs.casefold().split()


def keeps_order(path: Path, schema: Schema, items: list[Any], question: str | None) -> bool:
    """Whether a list is a sequence, like coordinates or a ranking, and not a collection."""
    if schema.get("uniqueItems"):
        return False
    words = _words(field_name(path))
    if schema.get("prefixItems") or not _SEQUENCES.isdisjoint(words):
        return True
    if any(isinstance(item, dict) for item in items):
        return False
    if not any(isinstance(item, str) for item in items) or (path and isinstance(path[-1], int)):
        return words[-1] != "ids"
    return len(path) < 2 and bool(question and _ASKS_FOR_ORDER.search(question))
