"""Choose the best-supported of the replies that were paid for."""

from collections.abc import Container, Mapping
from dataclasses import replace
from typing import Any, Literal

from semuq._codes import Flag
from semuq._measuring import measure
from semuq._rows import Row, parse_row
from semuq._scorer import Scorer, method_of, shared_scorer

Which = Literal["first", "best"]
_CANDIDATES = 32  # each is scored against all the others


def best_sample(
    scorer: Scorer, fields: Mapping[str, Any], unfit: Container[int] = ()
) -> int | None:
    """The position of the sample that beats the answer and the rest; None where the answer wins.

    Each reply is scored as if it were the answer, with all the others as its samples. A method
    that cannot do that cheaply leaves the choice to `match`. Samples in `unfit` cannot win.
    """
    method = method_of(scorer)
    if method.heavy or not (
        method.uses_answer and (method.reads_samples() or method.needs_context)
    ):
        method = method_of(shared_scorer("match@2"))  # pinned, since calibrations rest on it
    row = replace(parse_row(fields), answer_logprobs=None, answer_tokens=None, sample_logprobs=None)
    row = row if method.takes_calls else row.without_calls()
    distinct: dict[Any, int | None] = {(row.answer, row.answer_calls): None}
    for index, reply in enumerate(zip(row.samples, row.sample_calls, strict=True)):
        if row.positions[index] not in unfit and len(distinct) < _CANDIDATES:
            distinct.setdefault(reply, index)
    indexes = list(distinct.values())
    results = measure(method, [_promoted(row, index) for index in indexes], False, deciding=True)
    ranks = [
        (
            result.uncertainty is None,
            Flag.REFUSED in result.flags,
            round(result.uncertainty or 0, 6),
        )
        for result in results
    ]
    winner = indexes[ranks.index(min(ranks))]
    return None if winner is None else row.positions[winner]


def with_best(scorer: Scorer, fields: Mapping[str, Any]) -> dict[str, Any]:
    """A stored row as it would be had the best reply been chosen: it and the answer swap places."""
    row = {**fields, "sampling": {**(fields.get("sampling") or {}), "reply": "best"}}
    if (position := best_sample(scorer, fields)) is None:
        return row
    for one, many in (("answer", "samples"), ("answer_logprobs", "sample_logprobs")):
        others = list(row[many]) if row.get(many) is not None else None
        if others:
            row[one], others[position] = others[position], row.get(one)
        row.update({many: others} if others else {one: None})
    return row | {"answer_tokens": None}


def _promoted(row: Row, index: int | None) -> Row:
    if index is None:
        return row
    samples, calls = list(row.samples), list(row.sample_calls)
    answer, answer_calls = samples[index], calls[index]
    if row.answer or row.answer_calls:
        samples[index], calls[index] = row.answer or "", row.answer_calls
    else:
        del samples[index], calls[index]
    swapped: dict[str, Any] = {"samples": tuple(samples), "sample_calls": tuple(calls)}
    positions = row.positions[: len(samples)]
    return replace(row, answer=answer, answer_calls=answer_calls, positions=positions, **swapped)
