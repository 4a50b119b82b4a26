"""Apply a calibration: refuse what it does not cover, and decide the rest."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from semuq._calibration.calibration import PROCEDURE, SAMPLING_SETTINGS, Calibration, Extra
from semuq._calibration.rule import Indices, Standings, follow, standing
from semuq._codes import Flag
from semuq._errors import CalibrationError
from semuq._methods import find_method
from semuq._methods.base import Method, Setup
from semuq._results import Result
from semuq._rows import Row, parse_row

Score = Callable[[list[Row]], list[Result]]

_PROBE = {
    "question": "Which river runs through the old town?",
    "answer": "The Morava.",
    "samples": ["The Morava.", "It is the Danube.", "A small stream", "Probably the Tisza river"],
}
_PROBE_PASSAGE = "The Morava runs through the old town, and joins the Danube further south."
_PROBE_TOLERANCE = 0.005  # int8 rounds a little differently from one processor to the next


def calibrated_method(calibration: Calibration, wanted: str | None, setup: Setup) -> Method:
    """The method as it was calibrated. Raises `CalibrationError` for any choice that differs."""
    name, version = calibration.scorer["method"], calibration.scorer["method_version"]
    kind = find_method(f"{name}@{version}")
    if wanted is not None:  # a name without a version means the calibration's
        asked = find_method(wanted)
        _compare(calibration, asked.identity() if "@" in wanted else {"method": asked.name})
    if calibration.vector_size:
        return kind(setup)
    # Names are compared before anything loads, so that a wrong one is not downloaded first.
    named = {role: getattr(setup, role) for role in ("embedder", "nli", "precision")}
    _compare(calibration, {role: name for role, name in named.items() if isinstance(name, str)})
    setup = _filled(calibration, setup)
    method = kind(setup)
    _compare(calibration, method.settings())
    now = None if calibration.probe is None else probe(method, setup)
    if now is not None and abs(now - (calibration.probe or 0)) > _PROBE_TOLERANCE:
        raise CalibrationError(
            f"the model has changed since the calibration was made: a fixed row scored "
            f"{calibration.probe:.3f} then and {now:.3f} now; calibrate again"
        )
    return method


def _filled(calibration: Calibration, setup: Setup) -> Setup:
    """Take each choice that the user left open from the calibration."""
    recorded = calibration.scorer
    models = {}
    for role in ("embedder", "nli"):
        name = recorded.get(role)
        if getattr(setup, role) is None and name is not None:
            if str(name).startswith("object:"):
                raise CalibrationError(
                    f"the calibration was made with your own {role} ({name}); "
                    f"pass the same one as Scorer({role}=...)"
                )
            models[role] = name
    # Mixed precision follows from the device, so it cannot be asked for.
    precision = recorded.get("precision") if recorded.get("precision") != "mixed" else None
    options = {**recorded.get("options", {}), **setup.options}
    if setup.llm is None and (judge := recorded.get("llm")) and not judge.startswith("object:"):
        options.setdefault("model", judge)
    return replace(setup, **models, precision=setup.precision or precision, options=options)


def probe(method: Method, setup: Setup) -> float | None:
    """The score of one fixed row, which shows when a name has come to mean other weights.

    A user's own objects are never given text that the user did not pass.
    """
    if any(not isinstance(model, str | None) for model in (setup.embedder, setup.nli)):
        return None
    if method.settings().get("llm"):
        return None  # a judge's call costs money, and its verdict varies
    context = _PROBE_PASSAGE if method.reads_context() else None
    return method.measure([parse_row({**_PROBE, "context": context})], False)[0].value


def as_stored(settings: Any) -> Any:
    """As a calibration's file gives them back: a tuple, for one, becomes a list."""
    return json.loads(json.dumps(settings))


def _compare(calibration: Calibration, settings: Mapping[str, Any]) -> None:
    for name, recorded in calibration.scorer.items():
        if as_stored(settings.get(name, recorded)) != recorded:
            raise CalibrationError(
                f"the calibration is for {name} {recorded!r}, not {settings[name]!r}; "
                "leave the setting out, or calibrate again"
            )


def check_row(calibration: Calibration, method: Method, row: Row) -> None:
    if fault := other_kind(method, row, calibration.uses_answer, calibration.vector_size):
        raise CalibrationError(f"the calibration is for {fault}")
    if lacking := _lacks(row, calibration.extras):
        raise CalibrationError(f"the calibration is for rows with {lacking}, and this row has none")
    if row.sampling:
        names = (*SAMPLING_SETTINGS, *PROCEDURE)
        calibration.check_sampling(**{name: row.sampling.get(name) for name in names})


def other_kind(method: Method, row: Row, uses_answer: bool, size: int | None) -> str | None:
    """How the row differs from those of a calibration in what it brings, if it does."""
    if method.uses_answer and uses_answer != (row.answer is not None):
        had, has = ("with", "none") if uses_answer else ("without", "one")
        return f"rows {had} an answer, and this row has {has}"
    if row.samples and size != (own := vector_size(method, row)):
        ours, theirs = (f"{n}-number vectors" if n else "text" for n in (size, own))
        return f"{ours}, and this row brings {theirs}"
    return None


def extras_of(method: Method, rows: Sequence[Row]) -> dict[Extra, bool]:
    """Evidence that changes the method's score but is not needed: had all the rows it, or none?

    A method with `parts` keeps track of its passages itself.
    """
    read: dict[Extra, bool] = {
        "answer_tokens": method.uses_tokens,
        "context": method.takes_context and not method.parts,
    }
    having = {name: {_has(row, name) for row in rows} for name in read if read[name]}
    return {name: found.pop() for name, found in having.items() if len(found) == 1}


def _has(row: Row, name: Extra) -> bool:
    if name == "context":
        return bool(row.context)
    return any(token.text for token in row.answer_tokens or ())


def _lacks(row: Row, extras: Mapping[Extra, bool]) -> str | None:
    return next((name for name, had in extras.items() if had and not _has(row, name)), None)


def _as_calibrated(row: Row, extras: Mapping[Extra, bool]) -> Row:
    """Without evidence that the calibration's rows lacked, which would move its score."""
    if extras.get("answer_tokens") is False:
        row = replace(row, answer_tokens=None)
    return replace(row, context=None, passages=()) if extras.get("context") is False else row


def vector_size(method: Method, row: Row) -> int | None:
    return row.vectors.shape[1] if method.takes_vectors and row.vectors is not None else None


def decide(calibration: Calibration, rows: Sequence[Row], score: Score) -> list[Result]:
    """Take each row's samples round by round, as if they were being drawn, until the rule stops."""
    latest: dict[int, Result] = {}
    if calibration.extras:
        rows = [_as_calibrated(row, calibration.extras) for row in rows]

    def standings(number: int, undecided: Indices) -> Standings:
        count = calibration.rule[number].samples
        results = score([rows[index].first(count) for index in undecided])
        latest.update(zip(undecided.tolist(), results, strict=True))
        return np.array([standing(result, count) for result in results])

    outcomes = enumerate(zip(*follow(calibration.rule, len(rows), standings), strict=True))
    return [_decided(calibration, latest[i], bool(accept), last) for i, (accept, last) in outcomes]


def _decided(calibration: Calibration, result: Result, accept: bool, last: int) -> Result:
    stood = standing(result, calibration.rule[last].samples)
    if np.isnan(stood):
        return replace(result, flags=(*result.flags, Flag.NEEDS_MORE_SAMPLES.value), accept=False)
    # A refusal or an empty answer stands past the curve's end, and gets its lowest chance.
    chance = round(float(np.interp(stood, *np.transpose(calibration.p_correct[last]))), 4)
    return replace(result, p_correct=None if result.uncertainty is None else chance, accept=accept)
