"""Apply a calibration: refuse what it does not cover, and decide the rest."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from semuq._calibration.calibration import SAMPLING_SETTINGS, Calibration, Curve
from semuq._calibration.rule import standing
from semuq._errors import CalibrationError
from semuq._methods import find_method
from semuq._methods.base import Method, Setup
from semuq._results import Result
from semuq._rows import Row, parse_row

_PROBE = {
    "question": "Which river runs through the old town?",
    "answer": "The Morava.",
    "samples": ["The Morava.", "It is the Danube.", "A small stream", "Probably the Tisza river"],
}
_PROBE_TOLERANCE = 0.005  # int8 rounds a little differently from one processor to the next


def calibrated_method(calibration: Calibration, wanted: str | None, setup: Setup) -> Method:
    """The method as it was calibrated. Raises `CalibrationError` for any choice that differs."""
    name, version = calibration.scorer["method"], calibration.scorer["method_version"]
    kind = find_method(f"{name}@{version}")
    if wanted not in (None, name):
        _compare(calibration, find_method(wanted).identity())
    if calibration.vector_size:
        return kind(setup)
    # Names are compared before anything loads, so that a wrong one is not downloaded first.
    named = {role: getattr(setup, role) for role in ("embedder", "nli", "precision")}
    _compare(calibration, {role: name for role, name in named.items() if isinstance(name, str)})
    setup = _filled(calibration, setup)
    method = kind(setup)
    _compare(calibration, method.settings())
    _check_probe(calibration, method, setup)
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
    return replace(setup, **models, precision=setup.precision or precision, options=options)


def probe(method: Method, setup: Setup) -> float | None:
    """The score of one fixed row, which shows when a name has come to mean other weights.

    A user's own objects are never given text that the user did not pass.
    """
    if any(not isinstance(model, str | None) for model in (setup.embedder, setup.nli)):
        return None
    return method.measure([parse_row(_PROBE)], False)[0].value


def _compare(calibration: Calibration, settings: Mapping[str, Any]) -> None:
    for name, recorded in calibration.scorer.items():
        if settings.get(name, recorded) != recorded:
            raise CalibrationError(
                f"the calibration is for {name} {recorded!r}, not {settings[name]!r}; "
                "leave the setting out, or calibrate again"
            )


def _check_probe(calibration: Calibration, method: Method, setup: Setup) -> None:
    if calibration.probe is None or (now := probe(method, setup)) is None:
        return
    if abs(now - calibration.probe) > _PROBE_TOLERANCE:
        raise CalibrationError(
            f"the model has changed since the calibration was made: a fixed row scored "
            f"{calibration.probe:.3f} then and {now:.3f} now; calibrate again"
        )


def check_row(calibration: Calibration, method: Method, row: Row) -> None:
    if method.uses_answer and calibration.uses_answer != (row.answer is not None):
        had, has = ("with", "none") if calibration.uses_answer else ("without", "one")
        raise CalibrationError(
            f"the calibration is for rows {had} an answer, and this row has {has}"
        )
    size = vector_size(method, row)
    if row.samples and size != calibration.vector_size:
        ours, theirs = (
            f"{n}-number vectors" if n else "text" for n in (calibration.vector_size, size)
        )
        raise CalibrationError(f"the calibration is for {ours}, and this row brings {theirs}")
    if row.sampling:
        calibration.check_sampling(**{name: row.sampling.get(name) for name in SAMPLING_SETTINGS})


def vector_size(method: Method, row: Row) -> int | None:
    return row.vectors.shape[1] if method.takes_vectors and row.vectors is not None else None


def decide(
    calibration: Calibration, rows: Sequence[Row], score: Callable[[list[Row]], list[Result]]
) -> list[Result]:
    """Take each row's samples round by round, as if they were being drawn, until the rule stops."""
    decided: dict[int, Result] = {}
    for step, curve in zip(calibration.rule, calibration.p_correct, strict=True):
        undecided = [index for index in range(len(rows)) if index not in decided]
        results = score([rows[index].first(step.samples) for index in undecided])
        for index, result in zip(undecided, results, strict=True):
            if result.n_samples < step.samples:
                flags = (*result.flags, "needs_more_samples")
                decided[index] = replace(result, flags=flags, accept=False)
                continue
            accept = bool(step.accepts(standing(result)))
            if accept or step is calibration.rule[-1] or step.rejects(standing(result)):
                decided[index] = replace(result, p_correct=_chance(curve, result), accept=accept)
    return [decided[index] for index in range(len(rows))]


def _chance(curve: Curve, result: Result) -> float | None:
    if result.uncertainty is None:
        return None
    scores, chances = zip(*curve, strict=True)
    # A refusal or an empty answer stands past the curve's end, and gets its lowest chance.
    return round(float(np.interp(standing(result), scores, chances)), 4)
