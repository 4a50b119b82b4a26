"""An LLM's greedy answers and samples, each paid for once."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from semuq._batch.draws import stored, top_up
from semuq._batch.journal import Journal, digest
from semuq._experiment.catalogue import Question
from semuq._experiment.config import Config, DatasetSection, LlmSection, slug
from semuq._replies.text import is_history
from semuq._sampling.base import LOCAL, SEEDS, Draw, Keep, Prompt, Sampler, Sampling
from semuq._sampling.connect import connect
from semuq._sampling.rows import asked, draw_row, make_prompt
from semuq._transport.tasks import for_each, run


@dataclass(frozen=True, eq=False)
class Quiz:
    """The questions of one data set that one seed asks."""

    dataset: DatasetSection
    seed: int
    questions: Sequence[Question]


def draw_answers(
    config: Config,
    llm: LlmSection,
    quizzes: Sequence[Quiz],
    store: Path,
    advance: Callable[[], None],
) -> dict[Quiz, list[dict[str, Any]]]:
    """A sampled row for each question of each quiz, in order."""
    rows: dict[Quiz, list[dict[str, Any]]] = {quiz: [{}] * len(quiz.questions) for quiz in quizzes}
    # A question's seeds take turns, so that the later ones find its greedy answer stored.
    turns: dict[str, list[tuple[Quiz, int]]] = {}
    for quiz in quizzes:
        for place, question in enumerate(quiz.questions):
            turns.setdefault(digest([quiz.dataset.label, question]), []).append((quiz, place))

    sampler = connect(llm.llm())
    with ExitStack() as stack:
        journals = {
            dataset.label: stack.enter_context(_journal(config, llm, dataset, store))
            for dataset in config.datasets
        }

        async def ask(places: list[tuple[Quiz, int]]) -> None:
            for quiz, place in places:
                thrifty = StoredSampler(sampler, journals[quiz.dataset.label])
                rows[quiz][place] = await _row(thrifty, config, quiz, quiz.questions[place])
                advance()

        # A local model answers one call at a time, and would leave many questions half done.
        run(for_each(turns.values(), ask, 1 if llm.model.startswith(LOCAL) else llm.concurrency))
    return rows


@dataclass(frozen=True)
class StoredSampler:
    """Draws only what the journal lacks, and stores each reply as soon as it is paid for."""

    sampler: Sampler
    journal: Journal

    async def model(self) -> str | None:
        return await self.sampler.model()

    async def draw(
        self, prompt: Prompt, n: int, sampling: Sampling, keep: Keep | None = None
    ) -> Draw:
        # The greedy answer is the same for every seed.
        key = digest([prompt, sampling.seed if sampling.temperature else None])
        new = await top_up(self.journal, self.sampler, prompt, key, n, sampling)
        whole = stored(self.journal, key)
        return replace(whole, replies=whole.replies[:n], error=new.error) if whole.replies else new

    async def aclose(self) -> None:
        """The sampler's owner closes it."""


def _journal(config: Config, llm: LlmSection, dataset: DatasetSection, store: Path) -> Journal:
    settings = {
        "model": llm.model,
        "extra_body": llm.extra_body,
        "prompt": config.template(dataset),
        **config.sampling.model_dump(exclude={"samples"}),
    }
    return Journal(store / f"samples.{slug(dataset.label)}.{slug(llm.label)}.journal", settings)


async def _row(sampler: Sampler, config: Config, quiz: Quiz, question: Question) -> dict[str, Any]:
    text, context = question["question"], question.get("context")
    # Chat messages are a prompt already. A template is not a format string: LaTeX has braces.
    worded = text if is_history(text) else config.template(quiz.dataset).replace("{question}", text)
    prompt = make_prompt(worded, context)
    # A sampler steps its seed by one a sample, so seeds 0 and 1 would share all samples but one.
    seed = int(digest([quiz.seed, prompt]), 16) % SEEDS
    sampling = Sampling(seed=seed, **config.sampling.model_dump(exclude={"samples"}))
    drawn = await draw_row(sampler, prompt, config.sampling.samples, sampling)
    # The methods see the question itself, without the instructions around it.
    passages = {"context": context} if context else {}
    return {**question, **drawn, **asked(text), **passages}
