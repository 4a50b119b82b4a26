"""Draw samples for a file of questions, paying for no reply twice.

Each reply goes into the journal as it arrives, under a key made from its prompt. The output is
written from the journal, so a question keeps its samples however the input is later reordered.
"""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from semuq._batch.draws import stored, top_up
from semuq._batch.journal import Journal, digest, journal_for
from semuq._errors import InputError, SamplingError
from semuq._files.columns import Layout, names_of
from semuq._files.reading import read_records
from semuq._files.record import Record, spooled
from semuq._files.writing import check_output, check_room, merge, write_rows
from semuq._replies import FAILED, Usage
from semuq._sampling.base import (
    DEFAULT_CONCURRENCY,
    Draw,
    Prompt,
    Sampler,
    Sampling,
    checked_sampling,
)
from semuq._sampling.connect import LLM, connect, sample_model
from semuq._sampling.rows import drawn_fields, greedy, make_prompt
from semuq._transport.tasks import for_each, run, together

# So many failures before any success point to the settings, not to the questions.
_HOPELESS = 50
# Columns with these roles describe earlier replies. A verdict that stayed could certify new ones.
_ABOUT_REPLIES = (
    "correct",
    "wrong",
    "answer_logprobs",
    "answer_tokens",
    "sample_logprobs",
    "vectors",
)
_RESULTS: tuple[str, ...] = (
    "uncertainty",
    "reason",
    "message",
    "flags",
    "n_samples",
    "p_correct",
    "accept",
    "parts",
)
_RESULTS += ("explanation", "verdict", "doubtful_words", "leading_rival", "most_agreed")


@dataclass(slots=True)
class SampleSummary:
    """What `sample` did.

    Attributes:
        total: The rows of the input.
        rows: How many of them are finished.
        resumed: How many needed no call, since an earlier run had drawn their replies.
        usage: The tokens and calls of this run.
        failed: Why replies are lacking, by the row's place. Another run may mend these.
        invalid: Why a row has no question to ask, by its place.
        renamed: The new name of each input column that would seem to describe the new replies.
    """

    total: int = 0
    rows: int = 0
    resumed: int = 0
    usage: Usage = field(default_factory=Usage)
    failed: dict[str, str] = field(default_factory=dict)
    invalid: dict[str, str] = field(default_factory=dict)
    renamed: dict[str, str] = field(default_factory=dict)


def sample(
    source: Any,
    output: str | os.PathLike[str],
    llm: Any = None,
    *,
    n: int | None = None,
    system: str | None = None,
    temperature: float | None = None,
    top_p: float | None = None,
    max_tokens: int | None = None,
    seed: int | None = None,
    logprobs: bool = False,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    progress: Callable[[SampleSummary], object] | None = None,
    **connection: Any,
) -> SampleSummary:
    """Write an answer and samples for each question of `source`, as `semuq sample` does.

    Replies are kept in a journal beside `output` as they arrive, and the same call then draws
    only what is lacking. A question whose calls fail is listed in the summary's `failed`. Where
    no question can succeed, as with a wrong key, it raises `SamplingError`.

    Args:
        source: A file, a folder, a frame, or an iterable of questions or of mappings.
        output: A .jsonl, .json, .csv, .tsv, .parquet or .xlsx file.
        llm: An `LLM`, or anything that `ask` takes as one.
        n: Samples a question; 10 by default.
        system: A system prompt.
        temperature: Of the samples; 1 by default. The answer is drawn at 0.
        top_p: Of the samples; 0.95 by default.
        max_tokens: A reply's limit, thinking included; 600 by default.
        seed: Each sample gets its own seed from this.
        logprobs: Also store token log-probabilities.
        columns: As for `read_rows`.
        sheet: As for `read_rows`.
        encoding: As for `read_rows`.
        progress: Is given the summary so far, after each row.
        **connection: The arguments of `LLM`, such as `base_url`, `model` and `api`.
    """
    check_output(output := Path(output).expanduser(), source)
    n, sampling = checked_sampling(
        n, temperature=temperature, top_p=top_p, max_tokens=max_tokens, seed=seed, logprobs=logprobs
    )
    choices = vars(llm) if isinstance(llm, LLM) else connection
    layout = Layout(dict(columns or {}), sheet, encoding=encoding)
    records = read_records(source, layout, "question", labels=False)
    summary = SampleSummary()
    with ExitStack() as stack:
        # The whole input is read before anything is paid for.
        questions = stack.enter_context(spooled(_asked(records, system, summary), output.parent))
        if not summary.total:
            raise InputError("the input has no questions")
        check_room(output, summary.total)
        sampler = connect(llm, **connection)
        stack.callback(lambda: run(sampler.aclose()))
        # What a resumed run must share. The address may change, and it may hold a key.
        settings = {"command": "sample", "model": run(sampler.model()), "n": n, "system": system}
        extra_body = sorted((choices.get("extra_body") or {}).items())
        settings |= asdict(sampling) | {"extra_body": digest(extra_body) if extra_body else None}
        settings["sample_model"] = run(sample_model(sampler))
        journal = stack.enter_context(journal_for(output, settings, keep=True))
        job = _SampleJob(sampler, n, sampling, journal, summary, progress or id)
        run(for_each(questions(), job.work, choices.get("concurrency", DEFAULT_CONCURRENCY)))
        write_rows((job.row(question, layout) for question in questions()), output)
    return summary


class _Question(NamedTuple):
    record: Record
    prompt: Prompt
    key: str


def _asked(
    records: Iterable[Record], system: str | None, summary: SampleSummary
) -> Iterator[_Question]:
    repeats: Counter[str] = Counter()
    for record in records:
        summary.total += 1
        try:
            prompt = make_prompt(
                record.fields.get("question"), record.fields.get("context"), system
            )
        except InputError as error:
            prompt, record.error = "", record.error or str(error)
        repeats[key := digest("" if record.error else prompt)] += 1
        yield _Question(record, prompt, f"{key}.{repeats[key]}")


@dataclass(slots=True)
class _SampleJob:
    sampler: Sampler
    n: int
    sampling: Sampling
    journal: Journal
    summary: SampleSummary
    progress: Callable[[SampleSummary], object]
    failures: dict[str, Draw] = field(default_factory=dict)

    async def work(self, question: _Question) -> None:
        if question.record.error:
            self.summary.invalid[question.record.place] = question.record.error
        else:
            await self._finish(question)
        self.summary.rows += 1
        self.progress(self.summary)

    def row(self, question: _Question, layout: Layout) -> dict[str, Any]:
        record = question.record
        drawn = drawn_fields(
            self._whole(f"{question.key}/answer", 1),
            self._whole(f"{question.key}/samples", self.n),
            self.sampling.logprobs,
        )
        drawn["error"] = drawn["sampling"].pop("error", record.error)
        # Under its usual name too, so that reading the output needs no options.
        asked = {
            role: record.fields[role]
            for role in ("question", "context")
            if role in record.fields and role not in record.original
        }
        stale = names_of(_ABOUT_REPLIES, record.original, layout)
        stale += _RESULTS if "semuq_format" in record.original else ()
        return merge(record.original, asked | drawn, self.summary.renamed, stale)

    async def _finish(self, question: _Question) -> None:
        summary, key = self.summary, question.key
        draws = await together(
            self._top_up(question.prompt, f"{key}/answer", 1, greedy(self.sampling)),
            self._top_up(question.prompt, f"{key}/samples", self.n, self.sampling),
        )
        new = sum(draws, Draw())
        summary.resumed += not new.replies
        if new.error:
            summary.failed[question.record.place] = new.error
            if len(summary.failed) >= _HOPELESS and not len(self.journal):
                raise SamplingError(f"the first {_HOPELESS} questions all failed: {new.error}")

    async def _top_up(self, prompt: Prompt, key: str, n: int, sampling: Sampling) -> Draw:
        draw = await top_up(self.journal, self.sampler, prompt, key, n, sampling)
        self.summary.usage += draw.usage
        if draw.error:
            self.failures[key] = Draw(flags=draw.flags, error=draw.error)
        return draw

    def _whole(self, key: str, n: int) -> Draw:
        draw = stored(self.journal, key) + self.failures.get(key, Draw())
        return draw + Draw((FAILED,) * (n - len(draw.replies)))
