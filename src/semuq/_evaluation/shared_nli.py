"""One NLI matrix for several methods, with each method's time as if it had run alone."""

from collections.abc import Sequence
from time import perf_counter

from semuq._batch.journal import Journal, digest
from semuq._models.nli import Inference, Nli, Pair

# Enough to fill batches, and few enough that a kill loses only seconds of work.
_PAIRS_AT_ONCE = 128


class SharedNli(Nli):
    """Remembers each pair with what it cost, in `journal` too when there is one."""

    def __init__(self, nli: Nli) -> None:
        super().__init__(nli.name, nli.classifier.get)
        self.journal: Journal | None = None
        self._known: dict[Pair, tuple[Inference, float]] = {}
        self._correction = 0.0

    def clock(self) -> float:
        """Seconds, by a clock on which a pair takes its first cost every time it is asked for.

        Loading the model and keeping the journal take no time on it.
        """
        return perf_counter() + self._correction

    def forget(self) -> None:
        self._known.clear()

    def infer(self, pairs: Sequence[Pair]) -> dict[Pair, Inference]:
        start = perf_counter()
        distinct = list(dict.fromkeys(pairs))
        new = sorted((pair for pair in distinct if not self._recall(pair)), key=_size)
        for first in range(0, len(new), _PAIRS_AT_ONCE):
            self._classify(new[first : first + _PAIRS_AT_ONCE])
        cost = sum(self._known[pair][1] for pair in distinct)
        self._correction += cost - (perf_counter() - start)
        return {pair: self._known[pair][0] for pair in distinct}

    def _recall(self, pair: Pair) -> bool:
        missing = pair not in self._known
        if missing and self.journal is not None and (stored := self.journal.get(digest(pair))):
            seconds = stored.pop("seconds")
            self._known[pair] = Inference(**stored), seconds
        return pair in self._known

    def _classify(self, pairs: list[Pair]) -> None:
        classify = self.classifier.get()
        start = perf_counter()
        inferences = classify(pairs)
        rate = (perf_counter() - start) / sum(map(_size, pairs))
        for pair, inference in zip(pairs, inferences, strict=True):
            seconds = rate * _size(pair)
            self._known[pair] = inference, seconds
            if self.journal is not None:
                self.journal.put(digest(pair), {**inference._asdict(), "seconds": seconds})


def _size(pair: Pair) -> int:
    return len(pair[0]) + len(pair[1])
