"""A sheet for people: what a reviewer needs comes first, in words."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from semuq._errors import InputError
from semuq._files.columns import ROLES, Layout, find_columns, names_of
from semuq._files.record import Record
from semuq._files.values import as_json
from semuq._files.writing import Row
from semuq._methods.base import Method

_CUT = 0.5
_WIDTHS = {"question": 44, "answer": 52, "verdict": 22, "doubtful_words": 28, "leading_rival": 36}
_WIDTHS |= {"correct": 11}


@dataclass
class Sheet:
    """Adds the columns for people to each output row. `widths` has those that lead, in order."""

    method: Method
    layout: Layout
    widths: dict[str, int] = field(default_factory=dict)
    _leading: dict[str, str] = field(default_factory=dict)
    _seen: set[tuple[str, ...]] = field(default_factory=set)

    def row(self, record: Record, result: Row, row: Row) -> Row:
        answer, explanation = record.fields.get("answer"), result.get("explanation")
        cells = {
            "verdict": self._verdict(result),
            "doubtful_words": explanation and _doubtful(explanation),
            "leading_rival": explanation and _rival(explanation, record.fields, result),
        }
        if answer is None and "answer" not in row and explanation:
            cells = {"most_agreed": explanation["consensus"]} | cells
        # A user's own column keeps its name, and an earlier sheet's is filled anew.
        ours = "doubtful_words" in row and "semuq_verdict" not in row
        names = {name: name if ours or name not in row else f"semuq_{name}" for name in cells}
        if not names_of(("correct", "wrong"), row, self.layout):
            row["correct"] = None
        self._arrange(tuple(row), names)
        return row | {names[name]: cell for name, cell in cells.items()}

    def _arrange(self, columns: tuple[str, ...], added: dict[str, str]) -> None:
        if (key := (*columns, *added)) in self._seen:
            return
        self._seen.add(key)
        found = {"correct": names_of(("correct", "wrong"), columns, self.layout)[0], **added}
        with suppress(InputError):
            others = set(ROLES) - {"question", "answer"}
            found |= find_columns(columns, self.layout, others).roles
        self._leading = found | self._leading
        leading = {"answer": self._leading.get("most_agreed", "")} | self._leading
        self.widths.clear()
        self.widths |= {leading[role]: n for role, n in _WIDTHS.items() if leading.get(role)}

    def _verdict(self, result: Row) -> str:
        if result["uncertainty"] is None:
            return f"No score: {result['reason'].replace('_', ' ')}"
        score = f"{result['uncertainty']:.2f}"
        if "accept" in result:
            return f"{'Accepted' if result['accept'] else 'Not accepted'} ({score})"
        if "refused" in result["flags"]:
            return f"Declined to answer ({score})"
        if not self.method.one_scale:
            return f"Uncertainty {score}"
        return f"{'Doubtful' if result['uncertainty'] >= _CUT else 'Supported'} ({score})"


def disputed_fields(explanation: Row) -> list[Row]:
    """The fields that the evidence disputes, most doubtful first."""
    fields = explanation.get("fields", ())
    disputed = (one for one in fields if one["alternatives"] or one["uncertainty"] >= _CUT)
    return sorted(disputed, key=lambda one: -one["uncertainty"])


def _doubtful(explanation: Row) -> str:
    if fields := disputed_fields(explanation):
        return "\n".join(f"{one['path']}: {as_json(one['value'])}" for one in fields)
    return "; ".join(dict.fromkeys(span["text"] for span in explanation["unsupported"]))


def _rival(explanation: Row, row: Row, result: Row) -> str:
    """Another value of a field, a passage that says otherwise, or the largest other group."""
    for one in disputed_fields(explanation):
        if one["alternatives"]:
            rival = max(one["alternatives"], key=lambda other: other["share"])
            return f"{one['path']}: {as_json(rival['value'])} ({rival['share']:.0%})"
    for sentence in sorted(explanation["sentences"], key=lambda one: -one["uncertainty"]):
        if (source := sentence.get("source")) and source["contradicts"]:
            return f"{source['text']} (passage {source['passage'] + 1})"
    groups = _other_groups(explanation["groups"], row, result["uncertainty"])
    return next((f"{g.get('gist') or g['text']} ({g['share']:.0%})" for g in groups), "")


def _other_groups(groups: Any, row: Row, uncertainty: float | None) -> list[Row]:
    """Unless the method says, the answer's group has its very text, or else is the largest."""
    if any(group.get("agrees") is not None for group in groups):
        return [group for group in groups if not group["agrees"]]
    answer, samples = row.get("answer"), row.get("samples") or ()
    others = [g for g in groups if answer not in (samples[i] for i in g["members"] if samples)]
    stands_apart = answer is not None and (uncertainty or 0) >= _CUT
    return others if stands_apart or len(others) < len(groups) else others[1:]
