"""Score JSON and tool calls, field by field."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

from semuq._methods.match.v2.exact import find_values, rival_values, same_value
from semuq._methods.match.v2.structured.differences import Difference
from semuq._methods.match.v2.structured.documents import Path, frozen, leaves, pointer
from semuq._methods.match.v2.structured.fields import is_comment
from semuq._methods.match.v2.structured.options import MAX_FREE_TEXTS, Disagreement, TooLarge
from semuq._results import Alternative, Field

# How far the share of samples that differ anywhere lifts the score above that of the worst field.
_ELSEWHERE = 0.2
# With no question to focus on, a rewording scores higher than it does between answers.
_TEXT_CUT = 0.7
# Comments on one decision vary still more, so only a plain conflict passes the cut.
_COMMENT_CUT = 0.85
_MOST_ALTERNATIVES = 10


class Verdicts:
    """For each place in the answer, how far each sample disagrees with it."""

    def __init__(
        self,
        document: Any,
        samples: Sequence[list[Difference]],
        question: str | None,
        disagreement: Disagreement,
    ) -> None:
        self._document = document
        self._count = len(samples)
        self._by_path: dict[Path, dict[int, Difference]] = defaultdict(dict)
        for place, differences in enumerate(samples):
            for difference in differences:
                self._by_path[difference.path][place] = difference
        texts = sum(any(d.free_text for d in found.values()) for found in self._by_path.values())
        if texts > MAX_FREE_TEXTS:
            raise TooLarge(f"more than {MAX_FREE_TEXTS:,} of its free-text fields differ")
        self._decides = not all(is_comment(path) for path, _ in leaves(document))
        self._doubts = {path: self._weigh(path, question, disagreement) for path in self._by_path}

    def _weigh(self, path: Path, question: str | None, compare: Disagreement) -> dict[int, float]:
        found = self._by_path[path]
        doubts = dict.fromkeys(found, 1.0)
        if texts := {place: d for place, d in found.items() if d.free_text}:
            ours = next(iter(texts.values())).ours
            # The question asks for the whole record, unless the record is this one text.
            alone = len(path) < 2 and len(self._document or ()) == 1
            cut = _COMMENT_CUT if self._decides and is_comment(path) else _TEXT_CUT
            scores = compare(question if alone else None, ours, [d.theirs for d in texts.values()])
            for (place, difference), score in zip(texts.items(), scores, strict=True):
                if not _changes_a_value(ours, difference.theirs):
                    doubts[place] = score if alone else _with_cut(score, cut)
        return doubts

    def uncertainty(self, path: Path) -> float:
        """A sample that lacks what holds the field disagrees with the field too."""
        doubts: dict[int, float] = {}
        for length in range(len(path), -1, -1):
            doubts |= self._doubts.get(path[:length], {})
        return sum(doubts.values()) / self._count

    def score(self) -> float:
        worst = max(map(self.uncertainty, self._doubts), default=0.0)
        anywhere = len({p for path in self._doubts for p in self._disputing(path)}) / self._count
        return worst + _ELSEWHERE * max(anywhere - worst, 0)

    def signatures(self) -> list[Hashable]:
        """Equal for samples that depart from the answer in the same way."""
        departures: list[list[Hashable]] = [[] for _ in range(self._count)]
        for path, found in self._by_path.items():
            for place in self._disputing(path):
                departures[place].append((path, frozen(found[place].theirs)))
        return list(map(tuple, departures))

    def fields(self) -> dict[Path, Field]:
        """The answer's fields in order, then those that only samples have."""
        values: dict[Path, Any] = {}
        for path, value in leaves(self._document):
            for holder in (path[:length] for length in range(len(path))):
                if holder in self._by_path:
                    values.setdefault(holder, next(iter(self._by_path[holder].values())).ours)
            values[path] = value
        values |= {path: None for path in self._by_path if path not in values}
        return {
            path: Field(pointer(path), value, self.uncertainty(path), self._alternatives(path))
            for path, value in values.items()
        }

    def _disputing(self, path: Path) -> list[int]:
        return [place for place, doubt in self._doubts.get(path, {}).items() if doubt >= 0.5]

    def _alternatives(self, path: Path) -> tuple[Alternative, ...]:
        others = [self._by_path[path][place].theirs for place in self._disputing(path)]
        values = {frozen(value): value for value in others}
        counts = Counter(map(frozen, others)).most_common(_MOST_ALTERNATIVES)
        return tuple(Alternative(values[key], count / self._count) for key, count in counts)


def _changes_a_value(ours: str, theirs: str) -> bool:
    """Whether one text has an amount, a date or an identifier in place of the other's."""
    a, b = (
        [value for value in find_values(text)[:50] if not value.spelled] for text in (ours, theirs)
    )
    lost = [value for value in a if not any(same_value(value, other) for other in b)]
    gained = [value for value in b if not any(same_value(value, other) for other in a)]
    return any(rival_values(old, new) for old in lost for new in gained)


def _with_cut(score: float, cut: float) -> float:
    """The score on a scale where `cut` has become 0.5."""
    return 0.5 * (score / cut) ** 2 if score < cut else 0.5 + 0.5 * (score - cut) / (1 - cut)
