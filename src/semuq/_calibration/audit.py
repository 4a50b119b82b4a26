"""Is there evidence against a guarantee? Labels and drift each get half of the false alarms."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Self

from semuq._calibration.drift import Shift
from semuq._calibration.significance import fewest_rows, p_too_many, rate_interval

FALSE_ALARMS = 0.05
_HALF = FALSE_ALARMS / 2

Finding = Literal["holds", "no_evidence", "drifted", "broken"]


@dataclass(frozen=True)
class ErrorRate:
    """Among the accepted answers that have a label. `interval` is the exact 95% one.

    `p_value` is the chance of so many errors if their true rate were the calibration's risk.
    """

    labelled: int
    wrong: int
    rate: float | None = None
    interval: tuple[float, float] | None = None
    p_value: float | None = None

    @classmethod
    def of(cls, labelled: int, wrong: int, risk: float) -> Self:
        if not labelled:
            return cls(0, 0)
        interval = rate_interval(labelled, wrong, _HALF)
        return cls(labelled, wrong, wrong / labelled, interval, p_too_many(labelled, wrong, risk))

    def is_too_high(self, among: int = 1) -> bool:
        """`among` several rates, one looks high by chance that much more often."""
        return self.p_value is not None and self.p_value <= _HALF / among


def drifted(shifts: Mapping[str, Shift]) -> list[str]:
    tested = {name: shift.p_value for name, shift in shifts.items() if shift.p_value is not None}
    return [name for name, p_value in tested.items() if p_value <= _HALF / len(tested)]


def finding(
    risk: float, errors: ErrorRate, shifts: Mapping[str, Shift], *, fair: bool = True
) -> Finding:
    """Labels measure the guarantee itself, so enough of them outrank drift, if they are `fair`."""
    if errors.is_too_high():
        return "broken"
    if fair and errors.interval and errors.interval[1] <= risk:
        return "holds"
    enough = errors.labelled >= fewest_rows(risk, 1 - _HALF)
    vouched = fair and enough and errors.wrong <= risk * errors.labelled
    return "drifted" if drifted(shifts) and not vouched else "no_evidence"
