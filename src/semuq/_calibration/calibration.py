"""A calibration: what was certified, for which settings, and its file."""

import json
import os
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, Self, TypeGuard

import numpy as np

from semuq._calibration.rule import Rule
from semuq._errors import CalibrationError
from semuq._support import replacing

FORMAT = "semuq-calibration"
VERSION = 2
SAMPLING_SETTINGS = ("model", "temperature", "top_p", "max_tokens")
# What `sampling` records only where it is not the usual: which reply is returned, and whether
# another model draws the samples.
PROCEDURE = {"reply": "first", "sample_model": "the model that answers"}
_MAX_BYTES = 2**24

Extra = Literal["answer_tokens", "context"]
Curve = tuple[tuple[float, float], ...]


@dataclass(frozen=True, slots=True)
class Evidence:
    """The rows behind a calibration. Shares and means are over all `rows`.

    `unscored` counts the rows with no score, a refusal or too few samples. `scores` has the
    others' cumulative share at some scores. The first release kept neither.
    """

    rows: int
    certifying_rows: int
    accepted: int
    wrong: int
    accepted_share: float
    mean_samples: float
    judge: dict[str, Any] | None = None
    unscored: int | None = None
    scores: Curve = ()


@dataclass(frozen=True, kw_only=True)
class Calibration:
    """With probability `confidence`, at most `risk` of the answers that `rule` accepts are wrong.

    Make one with `semuq.calibrate`, and use it with `Scorer(calibration=...)`.

    Attributes:
        risk: The largest share of accepted answers that may be wrong.
        confidence: How sure that is.
        scorer: The method, its version, and its models and options.
        sampling: The LLM's name and settings, where the rows recorded them.
        models: Other names that the LLM may have.
        rule: For each round of samples, the scores that are accepted and rejected.
        evidence: How many rows there were, and what became of them.
    """

    risk: float
    confidence: float
    scorer: dict[str, Any]
    probe: float | None
    uses_answer: bool
    vector_size: int | None  # set where the rows brought their own vectors
    extras: dict[Extra, bool] = field(default_factory=dict)  # whether all rows had it, or none
    sampling: dict[str, Any]
    models: tuple[str, ...] = ()
    rule: Rule
    p_correct: tuple[Curve, ...]  # one for each round
    evidence: Evidence

    def __post_init__(self) -> None:
        if not (0 < self.risk < 1 and 0 < self.confidence < 1):
            raise ValueError("risk and confidence must lie between 0 and 1")
        counts = (-1, *self.rounds)
        if not self.rule or any(a >= b for a, b in pairwise(counts)) or self.threshold is None:
            raise ValueError("the rule needs rounds of more and more samples, and a threshold")
        if not all(
            np.isfinite([r.accept_up_to or 0, r.reject_above or 0]).all() for r in self.rule
        ):
            raise ValueError("the rule's bounds must be finite")
        if len(self.p_correct) != len(self.rule) or not all(map(_is_curve, self.p_correct)):
            raise ValueError("p_correct needs a curve of probabilities for each round")
        if not isinstance(self.scorer.get("method"), str):
            raise ValueError("the scorer needs a method")
        if not _is_version(self.scorer.get("method_version")):
            raise ValueError("the scorer's method_version must be an integer from 1")
        if not isinstance(self.scorer.get("llm") or "", str):
            raise ValueError("the scorer's llm must be a name")
        if not isinstance(self.scorer.get("options", {}), dict):
            raise ValueError("the scorer's options must be a mapping")

    def __hash__(self) -> int:
        return hash(self.rule)

    @property
    def threshold(self) -> float | None:
        """The highest score that is accepted after all samples are drawn."""
        return self.rule[-1].accept_up_to

    @property
    def rounds(self) -> tuple[int, ...]:
        """The sample counts at which a decision can fall."""
        return tuple(step.samples for step in self.rule)

    @property
    def n_samples(self) -> int:
        """The most samples that a decision takes."""
        return self.rule[-1].samples

    def same_model(self, *names: str) -> Self:
        """A copy that takes these names for the model that was calibrated, such as its alias."""
        if not (names and (self.models or self.sampling.get("model"))):
            return self  # one that knows no model takes any
        return replace(self, models=tuple(sorted({*self.models, *names})))

    def check_sampling(self, n: int | None = None, **settings: Any) -> None:
        """Raise `CalibrationError` if the calibration's rows were sampled otherwise.

        Args:
            n: The number of samples.
            **settings: `model`, `temperature`, `top_p` and `max_tokens` are compared where both
                sides know them. `reply` and `sample_model` are compared whenever they are
                passed, and None means the first reply and the model that answers.
        """
        if n is not None and n != self.n_samples:
            raise CalibrationError(f"the calibration is for {self.n_samples} samples, not {n}")
        names = [name for name in (self.sampling.get("model"), *self.models) if name]
        if names and settings.get("model") not in (None, *names):
            raise CalibrationError(
                f"the calibration is for model {' or '.join(map(repr, names))}, not "
                f"{settings['model']!r}. If that is another name for it, say so with "
                "--same-model NAME, or Calibration.same_model(NAME) in Python"
            )
        for name in (*SAMPLING_SETTINGS[1:], *PROCEDURE):
            ours, theirs = (side.get(name) for side in (self.sampling, settings))
            if name in PROCEDURE and name in settings:
                ours, theirs = ours or PROCEDURE[name], theirs or PROCEDURE[name]
            if None not in (ours, theirs) and ours != theirs:
                raise CalibrationError(f"the calibration is for {name} {ours!r}, not {theirs!r}")

    @cached_property
    def fingerprint(self) -> str:
        """A short hash of the calibration's file."""
        return sha256(self._text().encode()).hexdigest()[:16]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the calibration as JSON."""
        with replacing(Path(path)) as temporary:
            temporary.write_text(self._text(), encoding="utf-8")

    def _text(self) -> str:
        # Version 1 wherever the first release, which skips unknown fields, would decide alike.
        version = VERSION if self.models or self.sampling.keys() & PROCEDURE else 1
        fields = {"format": FORMAT, "version": version, **asdict(self)}
        lines = (f"  {json.dumps(name)}: {json.dumps(value)}" for name, value in fields.items())
        return "{\n" + ",\n".join(lines) + "\n}\n"

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a saved calibration. Raises `CalibrationError` if it is damaged or too new."""
        from pydantic import TypeAdapter, ValidationError

        try:
            with Path(path).open("rb") as file:
                fields = json.loads(content := file.read(_MAX_BYTES))
        except (OSError, ValueError, RecursionError) as error:
            raise CalibrationError(f"cannot read the calibration {path}: {error}") from None
        if not isinstance(fields, dict) or fields.get("format") != FORMAT:
            raise CalibrationError(f"{path} is not a calibration; make one with `semuq calibrate`")
        if not _is_version(version := fields.get("version")):
            raise CalibrationError(f"{path} is damaged at version: it must be an integer from 1")
        if version > VERSION:
            raise CalibrationError(
                f"{path} has format version {version}, and this release of semuq "
                f"reads up to version {VERSION}; upgrade semuq"
            )
        try:
            loaded = TypeAdapter(cls).validate_python(fields)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "its content"
            raise CalibrationError(f"{path} is damaged at {place}: {first['msg']}") from None
        vars(loaded)["fingerprint"] = sha256(content).hexdigest()[:16]
        return loaded


def _is_version(value: Any) -> TypeGuard[int]:
    return type(value) is int and value > 0


def _is_curve(curve: Curve) -> bool:
    rising = all(a[0] < b[0] for a, b in pairwise(curve))
    return bool(curve) and rising and all(0 <= chance <= 1 for _, chance in curve)
