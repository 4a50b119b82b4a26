"""What would help when no rule can be certified."""

import math
from collections.abc import Sequence

from semuq._calibration.guarantee import Candidate, certify, fewest_rows, p_value, sequence

_MOST_GROWTH = 200


def why_not_certified(found: Sequence[Candidate], rows: int, risk: float, confidence: float) -> str:
    lines = [
        f"these {rows:,} rows cannot show, with {confidence * 100:g}% confidence, "
        f"that at most {risk * 100:g}% of accepted answers are wrong."
    ]
    if not any(candidate.accepted for candidate in found):
        return f"{lines[0]} Not one of them could be accepted."
    first = sequence(found, risk, confidence)[0]
    lines.append(f"Of the {first.accepted:,} most certain answers, {first.wrong:,} are wrong.")
    if needed := _rows_needed(first, rows, risk, confidence):
        lines.append(f"More rows would help: about {needed:,} in all, if that rate holds.")
    else:
        lines.append(
            "At that rate more rows will not help: the model is often wrong even when it is "
            "consistent, or the labels are too strict."
        )
    supported = (percent / 100 for percent in range(math.floor(risk * 100) + 1, 100))
    if lowest := next((higher for higher in supported if certify(found, higher, confidence)), None):
        lines.append(f"The lowest risk that they support is {lowest:g}.")
    return "\n".join(lines)


def _rows_needed(first: Candidate, rows: int, risk: float, confidence: float) -> int | None:
    if not first.wrong:
        return math.ceil(rows * fewest_rows(risk, confidence) / max(first.accepted, 1))
    growth = 1.0
    while (growth := growth * 1.1) < _MOST_GROWTH:
        accepted, wrong = round(first.accepted * growth), math.ceil(first.wrong * growth)
        if wrong < risk * accepted and p_value(accepted, wrong, risk) <= 1 - confidence:
            return math.ceil(rows * growth / 10) * 10
    return None
