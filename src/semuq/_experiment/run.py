"""Questions, then for each LLM its samples, verdicts and scores, then the report."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from semuq._batch.journal import Journal, digest, stored_settings
from semuq._codes import Reason
from semuq._errors import InputError
from semuq._evaluation.comparison import Trial, compare
from semuq._evaluation.panel import Panel
from semuq._experiment.answers import Quiz, draw_answers
from semuq._experiment.config import Config, DatasetSection, LlmSection, read_config, slug
from semuq._experiment.questions import choose, load_questions
from semuq._files.record import Record
from semuq._files.writing import write_rows
from semuq._labels.judges import Case, Verdict, answer_text, verdicts
from semuq._labels.labelled import Labelled
from semuq._methods import find_method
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
    panel = Panel(_as_begun(config.methods, folder / "store"), Setup(config.embedders, **models))
    if not config.sampling.samples and (needy := [m.name for m in panel.methods if m.min_samples]):
        raise InputError(f"{config_file}: sampling.samples is 0, and {needy[0]} needs samples")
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


def _as_begun(methods: Sequence[str], store: Path) -> list[str]:
    """A method that is named without a version keeps the one that the store began with."""
    stored = filter(None, map(stored_settings, sorted(store.glob("scores-*.journal"))))
    begun = {(settings["method"], settings["method_version"]) for settings in stored}
    begun -= {(kind.name, kind.version) for m in methods if "@" in m for kind in [find_method(m)]}
    oldest = {name: f"{name}@{version}" for name, version in sorted(begun, reverse=True)}
    return [m if "@" in m else oldest.get(find_method(m).name, m) for m in methods]


def _evidence(row: Mapping[str, Any]) -> dict[str, Any]:
    """What the methods read. It is also the key of their stored scores."""
    tokens = {key: row[key] for key in ("answer_tokens",) if row.get(key)}
    return {key: row.get(key) for key in _EVIDENCE} | tokens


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
        counts = list(range(2, self.config.sampling.samples + 1)) or [0]
        with self.progress(f"Sampling {llm.label}", total) as advance:
            drawn = draw_answers(self.config, llm, quizzes, self.store, advance)

        trials = []
        with self.progress(f"Judging and scoring {llm.label}", total) as advance:
            for quiz, rows in drawn.items():
                labelled = self._labelled(quiz.dataset, rows)
                dataset = quiz.dataset.label
                name = f"{slug(dataset)}.{slug(llm.label)}.seed-{quiz.seed}.jsonl"
                write_rows(rows, self.folder / "samples" / name)
                scores = self.panel.score(list(map(_evidence, labelled.rows)), counts, advance)
                reasons = (row[-1].reason for results in scores.values() for row in results)
                self.failed += sum(reason == Reason.JUDGE_FAILED for reason in reasons)
                trial = compare(scores, labelled, counts)
                trials.append(replace(trial, dataset=dataset, llm=llm.label, seed=quiz.seed))
                advance(len(labelled.skipped))
        return trials

    def _labelled(self, dataset: DatasetSection, rows: list[dict[str, Any]]) -> Labelled:
        """Judge the greedy answers, and note each verdict in its row."""
        judge = self.config.judge_of(dataset)
        errors = [row["sampling"].get("error") for row in rows]
        cases = [
            Case(answer_text(row["answer"]) or "", tuple(row["gold"]))
            for row, error in zip(rows, errors, strict=True)
            if not error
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
