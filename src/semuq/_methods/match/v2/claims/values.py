"""Compare the amounts, dates and times of a claim with those of its evidence, exactly."""

from typing import NamedTuple

from semuq._methods.match.v2.exact import Value, find_values, rival_values, same_value


class Values(NamedTuple):
    """The verifier cannot tell that 72 hours are three days, so `evidence` is respelled for it."""

    evidence: str  # with values that equal the claim's written as in the claim
    equal: list[tuple[int, int]]  # where those values are in the claim
    rivalled: bool  # whether the evidence has only a rival of one of the claim's values


def measures(claim: str) -> list[Value]:
    """A bare number may be a citation or a step's number, so it is left to the verifier."""
    return [value for value in find_values(claim) if value.unit or value.kind != "number"]


def unmatched(values: list[Value], text: str) -> list[Value]:
    given = find_values(text) if values else []
    return [value for value in values if not any(same_value(value, other) for other in given)]


def compare_values(claim: str, evidence: str) -> Values:
    said = measures(claim)
    given = find_values(evidence) if said else []
    spellings = {value.key: claim[value.start : value.end] for value in said}
    for value in reversed(given):
        if value.key in spellings:
            evidence = evidence[: value.start] + spellings[value.key] + evidence[value.end :]
    equal = [value for value in said if any(same_value(value, other) for other in given)]
    rivalled = any(rival_values(a, b) for a in said if a not in equal for b in given)
    return Values(evidence, [(value.start, value.end) for value in equal], rivalled)
