"""What se, dse and kle share: asking an NLI model about samples, and grouping them by meaning."""

from abc import abstractmethod
from collections.abc import Generator, Sequence
from dataclasses import asdict, dataclass, replace
from statistics import mode
from typing import Any, Generic, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from semuq._codes import Flag, Reason
from semuq._methods.base import Measure, Method, Setup
from semuq._models.nli import LABELS, Inference, Pair, open_nli
from semuq._results import Explanation, Group
from semuq._rows import Row

# The pairs grow with the square of this, and each takes tens of milliseconds.
MAX_DISTINCT_SAMPLES = 100

T = TypeVar("T")
# Work on one row that pauses with the pairs it needs next and is sent their inferences, so that
# many rows' pairs can go through the model together.
Inquiry = Generator[list[Pair], list[Inference], T]


@dataclass(frozen=True, slots=True)
class NliOptions:
    question: bool = True


@dataclass(frozen=True, slots=True)
class Grouping(NliOptions):
    same: Literal["both", "either", "no_contradiction"] = "both"
    compare: Literal["any", "first"] = "any"


Options = TypeVar("Options", bound=NliOptions)


class NliMethod(Method, Generic[Options]):
    model = "nli"
    heavy = True
    options_type: type[Options]

    def __init__(self, setup: Setup) -> None:
        self.options = setup.parse_options(self.options_type)
        self._nli = open_nli(setup.nli, setup.device, setup.threads)

    def settings(self) -> dict[str, Any]:
        return {"nli": self._nli.name, "options": asdict(self.options)}

    @abstractmethod
    def inquire(self, row: Row, texts: list[str], explain: bool) -> Inquiry[Measure]:
        """Score one row; `texts` are its samples as the NLI model should see them."""

    def measure(self, rows: Sequence[Row], explain: bool) -> list[Measure]:
        inquiries = [self._inquire_within_limits(row, explain) for row in rows]
        done: dict[int, Measure] = {}
        replies: dict[int, Any] = dict.fromkeys(range(len(rows)))
        truncated: set[int] = set()
        while replies:
            asked: dict[int, list[Pair]] = {}
            for index, reply in replies.items():
                try:
                    asked[index] = inquiries[index].send(reply)
                except StopIteration as stop:
                    done[index] = stop.value
            found = self._nli.infer([pair for pairs in asked.values() for pair in pairs])
            replies = {index: [found[pair] for pair in pairs] for index, pairs in asked.items()}
            truncated |= {i for i, reply in replies.items() if any(r.truncated for r in reply)}
        return [
            replace(done[index], flags=(Flag.TRUNCATED,)) if index in truncated else done[index]
            for index in range(len(rows))
        ]

    def _inquire_within_limits(self, row: Row, explain: bool) -> Inquiry[Measure]:
        texts = statements(row.samples, row.question if self.options.question else None)
        if len(set(texts)) > MAX_DISTINCT_SAMPLES:
            message = f"{self.name} takes at most {MAX_DISTINCT_SAMPLES} different samples a row"
            return Measure(None, reason=Reason.TOO_MANY_SAMPLES, message=message)
        return (yield from self.inquire(row, texts, explain))


def statements(samples: Sequence[str], question: str | None) -> list[str]:
    """A bare "Lima" states nothing until the question stands before it."""
    prefix = f"{question.strip()} " if question else ""
    return [prefix + sample.strip() for sample in samples]


def cluster(texts: Sequence[str], rule: Grouping) -> Inquiry[list[int]]:
    """Each text's group: the first that has an earlier member of the same meaning.

    Filling one group at a time asks about the same pairs as placing one text at a time, but can
    ask about many of them at once.
    """
    distinct = list(dict.fromkeys(texts))
    group_of: dict[str, int] = {}
    groups = 0
    for start, founder in enumerate(distinct):
        if founder in group_of:
            continue
        group_of[founder] = groups
        for place in range(start, len(distinct) if rule.compare == "any" else start + 1):
            if group_of.get(distinct[place]) == groups:
                later = [text for text in distinct[place + 1 :] if text not in group_of]
                joining = yield from _same_meaning(distinct[place], later, rule.same)
                group_of.update(dict.fromkeys(joining, groups))
        groups += 1
    return [group_of[text] for text in texts]


def _same_meaning(member: str, others: list[str], same: str) -> Inquiry[list[str]]:
    """Those of `others` that mean what `member` does. The way back is asked only if it matters."""
    there = yield [(member, other) for other in others]
    labels = {other: found.label for other, found in zip(others, there, strict=True)}
    unsettled = [
        other
        for other, label in labels.items()
        if len({_agree(label, back, same) for back in LABELS}) > 1
    ]
    returns = yield [(other, member) for other in unsettled]
    back = {other: found.label for other, found in zip(unsettled, returns, strict=True)}
    return [other for other in others if _agree(labels[other], back.get(other, "neutral"), same)]


def _agree(there: str, back: str, same: str) -> bool:
    entailments = (there, back).count("entailment")
    if same == "both":
        return entailments == 2
    return entailments > 0 and (same == "either" or "contradiction" not in (there, back))


def explanation(row: Row, groups: Sequence[int]) -> Explanation:
    """The groups, largest first, each under its commonest wording."""
    found = []
    for group in dict.fromkeys(groups):
        members = [i for i, own in enumerate(groups) if own == group]
        text = mode(row.samples[i] for i in members)
        positions = tuple(row.positions[i] for i in members)
        found.append(Group(text, len(members) / len(groups), positions))
    found.sort(key=lambda group: -group.share)
    return Explanation(groups=tuple(found), consensus=found[0].text)


def entropy(masses: NDArray[np.float64]) -> float:
    """In nats. Rounding can leave a mass a hair outside 0 to 1."""
    masses = masses[masses > 0]
    return max(0.0, float(-masses @ np.log(masses)))
