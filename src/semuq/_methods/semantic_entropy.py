"""Semantic entropy: the entropy over groups of samples that entail each other."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from semuq._codes import Reason
from semuq._methods.base import Measure
from semuq._methods.entailment import Grouping, Inquiry, NliMethod, cluster, entropy, explanation
from semuq._rows import Row


class DSE(NliMethod[Grouping]):
    """A group's mass is its share of the samples."""

    name = "dse"
    version = 1
    title = "DSE"
    options_type = Grouping

    def inquire(self, row: Row, texts: list[str], explain: bool) -> Inquiry[Measure]:
        groups = yield from cluster(texts, self.options)
        value = entropy(np.bincount(groups) / len(groups))
        return Measure(value, explanation=explanation(row, groups) if explain else None)


@dataclass(frozen=True, slots=True)
class SEOptions(Grouping):
    likelihood: Literal["mean", "sum"] = "mean"
    estimator: Literal["rescaled", "monte_carlo"] = "rescaled"


class SE(NliMethod[SEOptions]):
    """A group's mass is the sum of its members' likelihoods."""

    name = "se"
    version = 1
    title = "SE"
    uses_logprobs = True
    options_type = SEOptions

    def inquire(self, row: Row, texts: list[str], explain: bool) -> Inquiry[Measure]:
        logprobs = [tokens for tokens in row.sample_logprobs or () if tokens]
        if lacking := len(texts) - len(logprobs):
            message = f"se needs 'sample_logprobs', and {lacking} of {len(texts)} samples have none"
            return Measure(None, reason=Reason.NO_LOGPROBS, message=message)

        groups = yield from cluster(texts, self.options)
        by_length = self.options.likelihood == "mean"
        likelihoods = [sum(tokens) / (len(tokens) if by_length else 1) for tokens in logprobs]
        # Masses stay logarithms, since a long answer's likelihood underflows.
        masses = np.full(max(groups) + 1, -np.inf)
        np.logaddexp.at(masses, groups, likelihoods)
        if self.options.estimator == "rescaled":
            value = entropy(np.exp(masses - np.logaddexp.reduce(masses)))
        else:
            value = float(-masses[groups].mean())
        return Measure(value, explanation=explanation(row, groups) if explain else None)
