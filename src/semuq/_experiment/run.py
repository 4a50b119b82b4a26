"""Questions, then for each LLM its samples, verdicts and scores, then the report."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from semuq._batch.journal import Journal, digest
from semuq._evaluation.comparison import Trial, compare
from semuq._evaluation.panel import Panel
from semuq._experiment.answers import Quiz, draw_answers
from semuq._experiment.config import Config, DatasetSection, LlmSection, read_config, slug
from semuq._experiment.questions import choose, load_questions
from semuq._files.record import Record
from semuq._files.writing import write_rows
from semuq._labels.judges import Case, Verdict, verdicts
from semuq._labels.labelled import Labelled
from semuq._methods.base import Setup
from semuq._report import prepare_report, write_report
from semuq._report.table import Table
from semuq._results import RESULT_FORMAT

Progress = Callable[[str, int], AbstractContextManager[Callable[..., None]]]

_EVIDENCE = ("question", "context", "answer", "samples", "answer_logprobs", "sample_logprobs")


def run_experiment(config_file: Path, folder: Path, progress: Progress) -> tuple[Table, int]:
    """Gives the report's table, and how many rows it lacks because a request failed."""
    config = read_config(config_file)
    models = config.model_dump(include={"precision", "nli", "device", "options"})
    panel = Panel(config.methods, Setup(config.embedders, **models))
    prepare_report(folder)
    experiment = _Experiment(config, folder, panel, progress)
    for path in (experiment.store, folder / "samples"):
        path.mkdir(exist_ok=True)

    with panel.stored_in(experiment.store):
        quizzes = []
        for dataset in config.datasets:
            questions = load_questions(dataset, config_file.parent, experiment.store)
            quizzes += [
                Quiz(dataset, s, choose(questions, dataset.questions, s)) for s in config.seeds
            ]
        by_llm = [experiment.study(llm, quizzes) for llm in config.llms]
        labels = [dataset.label for dataset in config.datasets]
        trials = sorted((t for each in by_llm for t in each), key=lambda t: labels.index(t.dataset))
        return write_report(trials, folder), experiment.failed


@dataclass
class _Experiment:
    config: Config
    folder: Path
    panel: Panel
    progress: Progress
    failed: int = 0

    @property
    def store(self) -> Path:
        return self.folder / "store"

    def study(self, llm: LlmSection, quizzes: Sequence[Quiz]) -> list[Trial]:
        total = sum(len(quiz.questions) for quiz in quizzes)
        counts = range(2, self.config.sampling.samples + 1)
        with self.progress(f"Sampling {llm.label}", total) as advance:
            drawn = draw_answers(self.config, llm, quizzes, self.store, advance)

        trials = []
        with self.progress(f"Judging and scoring {llm.label}", total) as advance:
            for quiz, rows in drawn.items():
                labelled = self._labelled(quiz.dataset, rows)
                dataset = quiz.dataset.label
                name = f"{slug(dataset)}.{slug(llm.label)}.seed-{quiz.seed}.jsonl"
                write_rows(rows, self.folder / "samples" / name)
                evidence = [{key: row.get(key) for key in _EVIDENCE} for row in labelled.rows]
                trial = compare(self.panel.score(evidence, list(counts), advance), labelled, counts)
                trials.append(replace(trial, dataset=dataset, llm=llm.label, seed=quiz.seed))
                advance(len(labelled.skipped))
        return trials

    def _labelled(self, dataset: DatasetSection, rows: list[dict[str, Any]]) -> Labelled:
        """Judge the greedy answers, and note each verdict in its row."""
        judge = self.config.judge_of(dataset)
        errors = [row["sampling"].get("error") for row in rows]
        cases = [
            Case(r["answer"], tuple(r["gold"])) for r, e in zip(rows, errors, strict=True) if not e
        ]
        name = f"verdicts-{judge.settings['judge']}-{digest(judge.settings)[:8]}.journal"
        with Journal(self.store / name, judge.settings) as journal:
            judged = iter(verdicts(judge, cases, journal))
        found = [
            Verdict(None, f"sampling failed: {error}", failed=True) if error else next(judged)
            for error in errors
        ]
        self.failed += sum(verdict.failed for verdict in found)
        for row, verdict in zip(rows, found, strict=True):
            row.update(correct=verdict.correct, semuq_format=RESULT_FORMAT)
        records = [Record(f"line {number}", fields=row) for number, row in enumerate(rows, start=1)]
        return Labelled(records, found, judge.settings)
