"""NLI models whose answers a test decides."""

CONTRADICTION, NEUTRAL, ENTAILMENT = (1, 0, 0), (0, 1, 0), (0, 0, 1)


class ScriptedNli:
    """`rule(premise, hypothesis)` gives the probabilities; `calls` keeps each batch."""

    def __init__(self, rule):
        self.rule = rule
        self.calls = []

    @property
    def pairs(self):
        return [pair for call in self.calls for pair in call]

    def classify(self, pairs):
        self.calls.append(list(pairs))
        return [self.rule(*pair) for pair in pairs]


def same_last_word():
    """Two texts entail each other when they end alike, and contradict each other otherwise."""
    return ScriptedNli(lambda a, b: ENTAILMENT if a.split()[-1] == b.split()[-1] else CONTRADICTION)
