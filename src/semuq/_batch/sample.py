"""Draw samples for a file of questions, paying for no reply twice.

Each reply goes into the journal as it arrives, under a key made from its prompt. The output is
written from the journal, so a question keeps its samples however the input is later reordered.
"""

import pickle
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, aclosing
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import IO, Any

from semuq._batch.draws import stored, top_up
from semuq._batch.journal import Journal, digest, journal_for
from semuq._errors import InputError, SamplingError
from semuq._files.record import Record
from semuq._files.writing import merge, write_rows
from semuq._sampling.base import FAILED, Draw, Prompt, Sampler, Sampling, Usage
from semuq._sampling.rows import drawn_fields, greedy, make_prompt
from semuq._sampling.tasks import together

Progress = Callable[[int], AbstractContextManager[Callable[..., None]]]

# So many failures before any success point to the settings, not to the questions.
_HOPELESS = 50


@dataclass(frozen=True, slots=True)
class Job:
    n: int
    sampling: Sampling
    concurrency: int
    system: str | None = None
    extra_body: dict[str, Any] | None = None

    def settings(self, model: str | None) -> dict[str, Any]:
        """What a resumed run must share. The address may change, and it may hold a key."""
        extra_body = digest(sorted(self.extra_body.items())) if self.extra_body else None
        asked = {"command": "sample", "model": model, "n": self.n, "system": self.system}
        return {**asked, **asdict(self.sampling), "extra_body": extra_body}


@dataclass(slots=True)
class Tally:
    """`usage` is this run's. `failed` and `invalid` give a message for each row's place."""

    total: int = 0
    resumed: int = 0
    usage: Usage = field(default_factory=Usage)
    failed: dict[str, str] = field(default_factory=dict)
    invalid: dict[str, str] = field(default_factory=dict)
    renamed: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class _Question:
    record: Record
    prompt: Prompt = ""
    key: str = ""


class _Questions:
    """The whole input, read before anything is paid for, and set aside on disk."""

    def __init__(self, records: Iterable[Record], system: str | None, file: IO[bytes]) -> None:
        self._file = file
        self.count = 0
        repeats: Counter[str] = Counter()
        for record in records:
            question = _Question(record)
            try:
                if not record.error:
                    fields = record.fields
                    prompt = make_prompt(fields.get("question"), fields.get("context"), system)
                    repeats[key := digest(prompt)] += 1
                    question = _Question(record, prompt, f"{key}.{repeats[key]}")
            except InputError as error:
                record.error = str(error)
            pickle.dump(question, file)
            self.count += 1

    def __iter__(self) -> Iterator[_Question]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self.count))


async def sample_file(
    records: Iterable[Record], output: Path, sampler: Sampler, job: Job, progress: Progress
) -> Tally:
    """Write a row for each record, in order. The journal stays, so a second run mends failures."""
    with tempfile.TemporaryFile(dir=output.parent) as file:
        questions = _Questions(records, job.system, file)
        if not questions.count:
            raise InputError("the input has no questions")
        async with aclosing(sampler):
            settings = job.settings(await sampler.model())
            with journal_for(output, settings, keep=True) as journal:
                run = _Run(sampler, job, journal, Tally(questions.count))
                waiting = iter(questions)
                with progress(questions.count) as advance:
                    await together(*(run.work(waiting, advance) for _ in range(job.concurrency)))
                write_rows(map(run.row, questions), output)
    return run.tally


@dataclass(slots=True)
class _Run:
    sampler: Sampler
    job: Job
    journal: Journal
    tally: Tally
    failures: dict[str, Draw] = field(default_factory=dict)

    async def work(self, questions: Iterator[_Question], advance: Callable[..., None]) -> None:
        tally = self.tally
        for question in questions:
            if question.record.error:
                tally.invalid[question.record.place] = question.record.error
            else:
                await self._finish(question)
            advance(1, str(tally.usage))

    def row(self, question: _Question) -> dict[str, Any]:
        record = question.record
        drawn = drawn_fields(
            self._whole(f"{question.key}/answer", 1),
            self._whole(f"{question.key}/samples", self.job.n),
            self.job.sampling.logprobs,
        )
        drawn["error"] = drawn["sampling"].pop("error", record.error)
        # Under its usual name too, so that reading the output needs no options.
        asked = {
            role: record.fields[role]
            for role in ("question", "context")
            if role in record.fields and role not in record.original
        }
        return merge(record.original, asked | drawn, self.tally.renamed)

    async def _finish(self, question: _Question) -> None:
        job, tally, key = self.job, self.tally, question.key
        draws = await together(
            self._top_up(question.prompt, f"{key}/answer", 1, greedy(job.sampling)),
            self._top_up(question.prompt, f"{key}/samples", job.n, job.sampling),
        )
        new = sum(draws, Draw())
        tally.resumed += not new.replies
        if new.error:
            tally.failed[question.record.place] = new.error
            if len(tally.failed) >= _HOPELESS and not len(self.journal):
                raise SamplingError(f"the first {_HOPELESS} questions all failed: {new.error}")

    async def _top_up(self, prompt: Prompt, key: str, n: int, sampling: Sampling) -> Draw:
        draw = await top_up(self.journal, self.sampler, prompt, key, n, sampling)
        self.tally.usage += draw.usage
        if draw.error:
            self.failures[key] = Draw(flags=draw.flags, error=draw.error)
        return draw

    def _whole(self, key: str, n: int) -> Draw:
        draw = stored(self.journal, key) + self.failures.get(key, Draw())
        return draw + Draw((FAILED,) * (n - len(draw.replies)))
