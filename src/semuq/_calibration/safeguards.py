"""Rows that would give a false certificate: repeats, mixed models, and labels on chosen rows."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from typing import Any

import numpy as np

from semuq._calibration.calibration import PROCEDURE, SAMPLING_SETTINGS
from semuq._calibration.rule import Indices, Standings
from semuq._calibration.significance import p_same_spread, p_too_many, shares_up_to
from semuq._errors import CalibrationError
from semuq._rows import Row

CLEAR = 0.001  # honest rows are refused by one such test at most this often
_MANY = 30


def questions_of(rows: Sequence[Row]) -> Indices:
    """For each row, the number of its question. Copies and near copies share one."""
    numbers: dict[Hashable, int] = {}
    found = [numbers.setdefault(_question(row), len(numbers)) for row in rows]
    return np.array(found, dtype=np.intp)


def one_row_each(questions: Indices) -> Indices:
    """A row for each question, chosen blindly, since a file may be sorted by its verdicts."""
    order = np.random.default_rng(0).permutation(len(questions))
    return order[np.unique(questions[order], return_index=True)[1]]


def _question(row: Row) -> Hashable:
    if row.question:
        return _plain(row.question), _plain(row.context)
    replies = _plain(row.answer), row.answer_calls, frozenset(Counter(row.sample_calls).items())
    # Numbers tell rows apart only where there are no texts to do it.
    numbers = not any(row.samples) and (row.answer_logprobs, np.asarray(row.vectors).tobytes())
    return _plain(row.context), replies, tuple(sorted(map(_plain, row.samples))), numbers


def _plain(text: str | None) -> str:
    return "".join(unicodedata.normalize("NFKC", text or "").casefold().split()).rstrip(".?!。")


def _setting(row: Row, name: str) -> Any:
    value = (row.sampling or {}).get(name)
    return value if isinstance(value, str | int | float) else None


def shared_sampling(
    rows: Sequence[Row], same_model: Collection[str]
) -> tuple[dict[str, Any], tuple[str, ...], list[str]]:
    """The settings that the rows share, every other name that the LLM may have, and the rest."""
    shared, mixed = {}, []
    for name in SAMPLING_SETTINGS:
        values = Counter(value for row in rows if (value := _setting(row, name)) is not None)
        if name == "model" and len(values.keys() - set(same_model)) <= 1:
            values = Counter(dict(values.most_common(1)))
        if len(values) > 1:
            mixed.append(name)
        elif values:
            shared[name] = values.popitem()[0]
    for name, usual in PROCEDURE.items():
        found = {_setting(row, name) or usual for row in rows if row.sampling}
        if len(found) > 1:
            raise CalibrationError(
                f"the rows differ in sampling.{name} ({', '.join(sorted(map(repr, found)))}); "
                "a calibration is for one of them, so calibrate each by itself"
            )
        if found := found - {usual}:
            shared[name] = found.pop()
    seen = {str(name) for row in rows if (name := _setting(row, "model"))}
    names = seen and seen | set(same_model)
    return shared, tuple(sorted(names - {shared.get("model")})), mixed


def check_mix(
    rows: Sequence[Row], mixed: Sequence[str], accepted: Indices, wrong: Indices, risk: float
) -> None:
    """A mix can meet the risk while one of its models, used alone, is far from it."""
    for name in mixed:
        counts = Counter(_setting(rows[index], name) for index in accepted)
        errors = Counter(_setting(rows[index], name) for index in wrong)
        for value, count in counts.items():
            if p_too_many(count, errors[value], risk) <= 0.05 / len(counts):
                raise CalibrationError(
                    f"the rows differ in {name}, and with {name} {value!r} {errors[value]:,} of "
                    f"{count:,} accepted answers are wrong; calibrate each {name} by itself"
                )


def check_selection(labelled: Standings, unlabelled: Standings) -> None:
    """Labels on the top of a sorted sheet, or on what a filter kept, show in the scores."""
    if len(unlabelled) < _MANY:
        return
    scores = [np.nan_to_num(each, nan=np.inf, posinf=np.inf) for each in (labelled, unlabelled)]
    ours, theirs = (shares_up_to(each, np.concatenate(scores)) for each in scores)
    if p_same_spread(np.abs(ours - theirs).max(), len(labelled), len(unlabelled)) <= CLEAR:
        raise CalibrationError(
            "the rows with a verdict score unlike the rows without one, so they are not a fair "
            "draw. Label rows at random, as `semuq review` does, or label them all"
        )


def warnings(rows: Sequence[Row], questions: Indices) -> Iterator[str]:
    if repeats := len(rows) - len(set(questions.tolist())):
        yield (
            f"{repeats:,} rows repeat another's question (or, without one, its replies), and count "
            "once. Rows that only look alike need their own 'question' or 'context'."
        )
    varied = [row for row in rows if len(set(row.samples)) > 2]
    if len(varied) >= _MANY and all(row.answer == row.samples[0] for row in varied):
        yield (
            "Each answer is its own first sample. The guarantee holds only if that is so in use, "
            "and `ask`, the hooks and the proxy draw the samples apart from the answer."
        )
