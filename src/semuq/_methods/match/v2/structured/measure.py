"""Score a row whose replies are structured."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from functools import cache
from typing import Any, NamedTuple

from semuq._codes import Flag, Reason
from semuq._methods.base import Measure
from semuq._methods.match.v2.structured.differences import Comparison, Difference
from semuq._methods.match.v2.structured.documents import frozen, places, read_json
from semuq._methods.match.v2.structured.fields import Schema
from semuq._methods.match.v2.structured.options import (
    Disagreement,
    Kind,
    Malformed,
    StructuredOptions,
    TooLarge,
)
from semuq._methods.match.v2.structured.programs import changed_spans, likely_language, program_form
from semuq._methods.match.v2.structured.recognition import Block, blocks_of, chosen_kind
from semuq._methods.match.v2.structured.records import Verdicts
from semuq._replies import ToolCall
from semuq._results import Explanation, Field, Group, Span
from semuq._rows import Row

_UNREADABLE = object()


class _Reply(NamedTuple):
    text: str
    calls: tuple[ToolCall, ...] = ()

    def shown(self) -> str:
        return "\n".join(f"{call.name}({call.arguments})" for call in self.calls) or self.text


class _Scored(NamedTuple):
    value: float
    signatures: Sequence[Hashable]  # equal for samples that agree; () if with the answer
    marks: Sequence[tuple[int, int]] = ()
    focus: Sequence[Block] = ()
    fields: tuple[Field, ...] = ()
    flags: tuple[str, ...] = ()


def measure_structured(
    row: Row, options: StructuredOptions, disagreement: Disagreement, explain: bool
) -> Measure | None:
    """The row's score, or None if it is prose. `disagreement` compares free text.

    Without an answer, the commonest sample is scored against the others.
    """
    has_calls = bool(row.answer_calls) or any(row.sample_calls)
    texts = row.samples if row.answer is None else (row.answer, *row.samples)
    block = None if has_calls else chosen_kind(row, texts, options)
    if not has_calls and (block is None or row.answer == ""):
        return None
    samples = list(map(_Reply, row.samples, row.sample_calls or [()] * len(row.samples)))
    reader = _Reader(row, block, options.ignored(), disagreement, explain)
    answered = row.answer is not None or bool(row.answer_calls)
    chosen = None if answered else reader.commonest(samples)
    answer = _Reply(row.answer or "", row.answer_calls) if chosen is None else samples[chosen]
    try:
        scored = reader.score(answer, [s for i, s in enumerate(samples) if i != chosen])
    except TooLarge as error:
        return Measure(None, reason=Reason.TOO_LARGE, message=str(error))
    if not explain:
        return Measure(scored.value, scored.flags)
    signatures = list(scored.signatures)
    if chosen is not None:
        signatures.insert(chosen, ())
        scored = scored._replace(marks=(), focus=())
    groups = _groups(samples, signatures, row, answered)
    marks = tuple(Span(answer.text[start:end], start, end) for start, end in scored.marks)
    focus = tuple(_trimmed(answer.text, block.start, block.end) for block in scored.focus)
    explanation = Explanation(groups, groups[0].text, marks, focus=focus, fields=scored.fields)
    return Measure(scored.value, scored.flags, explanation)


class _Reader:
    """Reads the replies of one row as one kind, or as tool calls where `block` is None."""

    def __init__(
        self,
        row: Row,
        block: Block | None,
        ignored: Sequence[str],
        disagreement: Disagreement,
        explain: bool,
    ) -> None:
        self._row, self._ignored = row, ignored
        self._disagreement, self._explain = disagreement, explain
        self._kind: Kind | None = block and block.kind
        self._language = block.language if block else ""
        self._read_once = cache(self._read_or_not)
        self._blocks = cache(lambda text: blocks_of(text, self._kind or "json", row.question))

    def commonest(self, samples: list[_Reply]) -> int:
        forms = self._forms(samples)
        counts = Counter(form for form in forms if not isinstance(form, _Reply))
        return max(range(len(forms)), key=lambda place: counts[forms[place]])

    def score(self, answer: _Reply, samples: list[_Reply]) -> _Scored:
        if self._kind is None and not answer.calls:
            return self._text_against_calls(answer.text, samples)
        try:
            ours = self._read(answer)
        except Malformed:
            return _Scored(1.0, self._forms(samples), flags=(Flag.MALFORMED,))
        if self._kind in (None, "json"):
            return self._records(ours, answer, samples)
        return self._programs(ours, answer, samples)

    def _source(self, text: str) -> str:
        return "\n".join(text[block.start : block.end] for block in self._blocks(text))

    def _read(self, reply: _Reply) -> Any:
        if self._kind is None:
            calls = defaultdict(list)
            for call in reply.calls:
                calls[call.name].append(self._arguments(call.name, call.arguments))
            return dict(calls) or _UNREADABLE
        source = self._source(reply.text)
        if self._kind == "json":
            return read_json(source, self._ignored)
        if self._blocks(reply.text)[-1].cut_off:
            raise Malformed
        self._language = self._language or likely_language(source)
        return program_form(source, self._kind, self._language, self._row.question)

    def _arguments(self, name: str, arguments: str) -> Any:
        if arguments.lstrip()[:1] not in ("{", ""):  # a custom tool takes plain text
            return arguments
        return read_json(arguments.strip() or "{}", self._ignored, (name,))

    def _read_or_not(self, reply: _Reply) -> Any:
        try:
            return self._read(reply)
        except (Malformed, TooLarge):
            return _UNREADABLE

    def _forms(self, samples: list[_Reply]) -> list[Hashable]:
        """Equal for equal samples. One that cannot be read stands for itself."""
        read = zip(samples, map(self._read_once, samples), strict=True)
        return [sample if form is _UNREADABLE else (frozen(form),) for sample, form in read]

    def _text_against_calls(self, answer: str, samples: list[_Reply]) -> _Scored:
        texts = [sample.text for sample in samples if not sample.calls]
        scores = iter(
            self._disagreement(self._row.question, answer, texts) if texts and answer else ()
        )
        doubts = [1.0 if sample.calls else next(scores, 1.0) for sample in samples]
        forms = zip(self._forms(samples), doubts, strict=True)
        return _Scored(sum(doubts) / len(doubts), [f if doubt >= 0.5 else () for f, doubt in forms])

    def _programs(self, ours: Hashable, answer: _Reply, samples: list[_Reply]) -> _Scored:
        signatures = [() if form == (ours,) else form for form in self._forms(samples)]
        others = Counter(signature for signature in signatures if signature != ())
        value = others.total() / len(samples)
        blocks = self._blocks(answer.text)
        marks = []
        if self._explain and value >= 0.5 and self._kind:
            rival = self._source(samples[signatures.index(others.most_common(1)[0][0])].text)
            for _, start, end, *_ in blocks:
                changed = changed_spans(answer.text[start:end], rival, self._kind)
                marks += [(start + first, start + last) for first, last in changed]
        return _Scored(value, signatures, marks, blocks)

    def _records(self, ours: Any, answer: _Reply, samples: list[_Reply]) -> _Scored:
        document = ours
        if answer.calls:
            document = {name: calls if calls[1:] else calls[0] for name, calls in ours.items()}
        found = {sample: self._differences(ours, document, sample) for sample in set(samples)}
        differences = [found[sample] for sample in samples]
        verdicts = Verdicts(document, differences, self._row.question, self._disagreement)
        if not self._explain:
            return _Scored(verdicts.score(), ())
        fields = verdicts.fields()
        blocks = [] if answer.calls else self._blocks(answer.text)
        spans = places(answer.text, blocks[0].start, blocks[0].end) if blocks else {}
        marks = [
            span
            for path, span in spans.items()
            if path in fields and fields[path].uncertainty >= 0.5
        ]
        return _Scored(verdicts.score(), verdicts.signatures(), marks, blocks, (*fields.values(),))

    def _differences(self, ours: Any, document: Any, sample: _Reply) -> list[Difference]:
        comparison = Comparison(self._row.question)
        if (theirs := self._read_once(sample)) is _UNREADABLE:
            parts = {(name,): made for name, made in document.items()} if self._kind is None else {}
            return [Difference(*part, sample.shown()) for part in (parts or {(): document}).items()]
        if sample.calls:
            comparison.calls(ours, theirs, self._row.tools or {})
        else:
            comparison.values(ours, theirs, (), Schema.of(self._row.schema))
        return comparison.differences


def _groups(
    samples: Sequence[_Reply], signatures: Sequence[Hashable], row: Row, answered: bool
) -> tuple[Group, ...]:
    members = defaultdict(list)
    for place, signature in enumerate(signatures):
        members[signature].append(place)
    return tuple(
        Group(
            samples[group[0]].shown(),
            len(group) / len(samples),
            tuple(row.positions[place] for place in group),
            agrees=signature == () if answered else None,
        )
        for signature, group in sorted(members.items(), key=lambda item: -len(item[1]))
    )


def _trimmed(text: str, start: int, end: int) -> Span:
    inner = text[start:end].strip()
    start = text.index(inner, start)
    return Span(inner, start, start + len(inner))
