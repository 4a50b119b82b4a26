"""The methods under comparison, run and timed on the same rows."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from semuq._batch.journal import Journal, digest
from semuq._codes import Reason
from semuq._errors import InputError
from semuq._evaluation.shared_nli import SharedNli
from semuq._methods import find_method
from semuq._methods.base import Method, Setup
from semuq._models.nli import open_nli
from semuq._rows import Row, parse_row
from semuq._scorer import Scorer, method_of, score_rows

DEFAULT_METHODS = ("match", "seu")
_ROWS_AT_ONCE = 32
_ENDING = re.compile(r"(\.[a-z]{2,7}){1,2}$")


class Scored(NamedTuple):
    """One method's result for one row, at one number of samples."""

    uncertainty: float | None
    reason: str | None
    flags: Sequence[str]
    seconds: float


@dataclass(frozen=True, eq=False)
class Contender:
    """A method with one embedder. `label` tells it from the others in a panel."""

    label: str
    method: str
    embedder: str | None
    scorer: Scorer


# For each contender, for each row, the results at each number of samples.
Scores = dict[Contender, list[list[Scored]]]


class Panel:
    """`setup.options` holds a method's under NAME or NAME@1; `setup.embedder` is a list."""

    def __init__(self, methods: Iterable[str | Scorer] | None, setup: Setup) -> None:
        self._nli = SharedNli(open_nli(setup.nli, setup.device, setup.threads))
        self._journals: dict[Contender, Journal] = {}
        self._warm: set[Contender] = set()
        methods = DEFAULT_METHODS if methods is None else methods
        # "seu", "SEU" and "seu@1" are one method.
        distinct = {m if isinstance(m, Scorer) else find_method(m): m for m in methods}
        groups = [
            [method] if isinstance(method, Scorer) else self._scorers(method, setup)
            for method in distinct.values()
        ]
        if not groups:
            raise InputError("there is no method to evaluate")
        self.methods = [method_of(group[0]) for group in groups]
        names = {name for method in self.methods for name in _names(method)}
        if unused := set(setup.options) - names:
            raise InputError(f"there are options for {min(unused)!r}, which is not being evaluated")
        self.contenders = _labelled(groups)

    def _scorers(self, method: str, setup: Setup) -> list[Scorer]:
        kind = find_method(method)
        options = {k: v for name in _names(kind) for k, v in setup.options.get(name, {}).items()}
        nli = self._nli if kind.model == "nli" else None
        own = replace(setup, embedder=None, nli=nli, options=options)
        if kind.model != "embedder":
            return [Scorer(method, **vars(replace(own, precision=None)))]
        embedders = dict.fromkeys(setup.embedder or [None])
        return [Scorer(method, **vars(replace(own, embedder=each))) for each in embedders]

    @contextmanager
    def stored_in(self, folder: Path) -> Iterator[None]:
        """Within the block, scores and NLI probabilities are kept there and paid for once."""
        with ExitStack() as stack:

            def open_journal(name: str, settings: dict[str, Any]) -> Journal:
                path = folder / f"{name}-{digest(settings)[:8]}.journal"
                return stack.enter_context(Journal(path, settings))

            self._nli.journal = open_journal("nli", {"nli": self._nli.name})
            for contender in self.contenders:
                name = f"scores-{contender.method}"
                self._journals[contender] = open_journal(name, contender.scorer.settings)
            yield

    def score(
        self,
        rows: Sequence[Mapping[str, Any]],
        counts: Sequence[int],
        advance: Callable[[int], None] = lambda _: None,
    ) -> Scores:
        """Score the first `count` samples of each row, for each of `counts`."""
        scores: Scores = {contender: [] for contender in self.contenders}
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            chunk = rows[first : first + _ROWS_AT_ONCE]
            for contender in self.contenders:
                scores[contender] += self._resumed(contender, chunk, counts)
            self._nli.forget()
            advance(len(chunk))
        return scores

    def _resumed(
        self, contender: Contender, rows: Sequence[Mapping[str, Any]], counts: Sequence[int]
    ) -> list[list[Scored]]:
        if (journal := self._journals.get(contender)) is None:
            return self._timed(contender, rows, counts)
        keys = [digest([row, counts]) for row in rows]
        new = {key: row for key, row in zip(keys, rows, strict=True) if key not in journal}
        fresh = dict(zip(new, self._timed(contender, [*new.values()], counts), strict=True))
        for key, results in fresh.items():
            if all(result.reason != Reason.JUDGE_FAILED for result in results):  # else ask again
                journal.put(key, {m: r._asdict() for m, r in zip(counts, results, strict=True)})
        return [fresh.get(key) or [Scored(**r) for r in journal.get(key).values()] for key in keys]

    def _timed(
        self, contender: Contender, rows: Sequence[Mapping[str, Any]], counts: Sequence[int]
    ) -> list[list[Scored]]:
        if len(counts) > 1 and not method_of(contender.scorer).reads_samples():
            return [results * len(counts) for results in self._timed(contender, rows, counts[-1:])]
        valid = {index: row for index, row in enumerate(map(parsed, rows)) if row is not None}
        self._warm_up(contender, valid.values())
        scores = [[Scored(None, Reason.INVALID_ROW.value, (), 0.0)] * len(counts) for _ in rows]
        # The most samples go first, so that the NLI model gets full batches.
        for place, count in reversed(list(enumerate(counts))):
            cut = [row.first(count) for row in valid.values()]
            start = self._nli.clock()
            results = score_rows(contender.scorer, cut)
            seconds = self._nli.clock() - start
            share = seconds / max(1, sum(result.uncertainty is not None for result in results))
            for index, r in zip(valid, results, strict=True):
                scores[index][place] = Scored(r.uncertainty, r.reason, r.flags, share)
        return scores

    def _warm_up(self, contender: Contender, rows: Iterable[Row]) -> None:
        """Load the method's models before the clock starts."""
        if contender in self._warm or contender.scorer.settings.get("llm"):
            return
        sampled = method_of(contender.scorer).min_samples
        varied = (row for row in rows if not sampled or len(set(row.samples[:2])) == 2)
        if row := next(varied, None):
            score_rows(contender.scorer, [row.first(2)])
            self._warm.add(contender)


def parsed(fields: Mapping[str, Any]) -> Row | None:
    try:
        return parse_row(fields)
    except InputError:
        return None


def _names(method: Method | type[Method]) -> tuple[str, str]:
    return method.name, f"{method.name}@{method.version}"


def spelled(settings: Mapping[str, Any], among: Iterable[Mapping[str, Any]]) -> str:
    """A method's name, with its version where another version stands beside it."""
    name, version = settings["method"], settings["method_version"]
    alone = all(each["method_version"] == version for each in among if each["method"] == name)
    return name if alone else f"{name}@{version}"


def _labelled(groups: list[list[Scorer]]) -> list[Contender]:
    """Each group is one method, with a scorer for each embedder."""
    contenders = []
    seen: Counter[str] = Counter()
    for group in groups:
        name = spelled(group[0].settings, (each[0].settings for each in groups))
        seen[name] += 1
        stem = name if seen[name] == 1 else f"{name} #{seen[name]}"
        embedders = short_names([str(scorer.settings.get("embedder") or "") for scorer in group])
        for scorer, embedder in zip(group, embedders, strict=True):
            label = f"{stem} ({embedder})" if len(group) > 1 else stem
            contenders.append(Contender(label, scorer.method, embedder or None, scorer))
    return contenders


def short_names(paths: Sequence[str]) -> list[str]:
    """The last part of each path or hub id, less a file's ending, unless two would be alike."""
    short = [_ENDING.sub("", PurePath(path).name) for path in paths]
    return short if len(set(short)) == len(short) else list(paths)
