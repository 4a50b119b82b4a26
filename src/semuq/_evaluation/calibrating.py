"""Make a calibration from a user's labelled rows."""

import os
from collections.abc import Hashable, Iterable, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, get_args
from warnings import warn

from semuq._best import Which, with_best
from semuq._calibration.calibration import Calibration
from semuq._calibration.certifying import Goal, Scoring, Study, sample_count, study
from semuq._calibration.looks import Look, looks
from semuq._errors import CalibrationError, InputError
from semuq._evaluation.calibration_plots import draw
from semuq._evaluation.style import check_picture
from semuq._files.columns import Layout
from semuq._files.reading import read_records
from semuq._labels.cohort import cohort_of
from semuq._labels.fairness import check_samples, check_verdicts
from semuq._labels.judges import STRING_JUDGE, Judge
from semuq._labels.labelled import Labelled, read_labelled
from semuq._labels.llm_judge import choose_judge
from semuq._rows import parse_row
from semuq._scorer import Scorer, method_of, score_rows, setup_of, shared_scorer


def calibrate(
    source: Any,
    *,
    risk: float = 0.1,
    confidence: float = 0.95,
    scorer: Scorer | None = None,
    n: int | None = None,
    adaptive: bool = False,
    reply: Which | None = None,
    same_model: str | Iterable[str] = (),
    judge: Any = None,
    judge_model: str | None = None,
    judge_base_url: str | None = None,
    encoding: str | None = None,
    plot: str | os.PathLike[str] | None = None,
) -> Calibration:
    """Certify that, with probability `confidence`, at most `risk` of accepted answers are wrong.

    Args:
        source: A file, frame or list of rows with what the method reads, and `correct` or `gold`.
            The verdicts that `semuq review` has left beside a file are used too.
        risk: The largest share of accepted answers that may be wrong.
        confidence: How sure the guarantee is.
        scorer: The method and models to calibrate; the default method if left out.
        n: The samples a question that will be used; by default as many as the rows have.
        adaptive: Also fit and certify a rule that stops sampling early.
        reply: "best" certifies each row's best-supported reply in place of its answer, and needs
            `gold`. By default the calibration is for the reply that the rows record.
        same_model: Other names of the rows' LLM, such as an alias that requests use.
        judge: How `gold` is used, as in `semuq.evaluate`.
        judge_model: The LLM judge's name.
        judge_base_url: The LLM judge's endpoint.
        encoding: The file's encoding, where that is not UTF-8.
        plot: A picture file for the reliability and risk-coverage plots.

    Raises:
        CalibrationError: The rows cannot support the guarantee. It says what would help.
    """
    scorer = scorer or shared_scorer()
    names = (same_model,) if isinstance(same_model, str) else tuple(same_model)
    calibrator = Calibrator(scorer, Goal(risk, confidence, n, adaptive, names))
    if plot:
        check_picture(Path(plot))
    chosen = choose_judge(judge, judge_model, judge_base_url)
    done = calibrator.study(read_for(scorer, source, Layout(encoding=encoding), chosen, reply))
    for note in done.notes:
        warn(note, stacklevel=2)
    if plot:
        draw(done, Path(plot))
    return done.calibration


def read_for(
    scorer: Scorer, source: Any, layout: Layout, judge: Judge | None, reply: Which | None
) -> Labelled:
    """The rows to calibrate on. Another reply than the stored answer needs a new verdict."""
    if reply not in (None, *get_args(Which)):
        raise InputError(f"reply must be 'first' or 'best', not {reply!r}")
    if reply != "best":
        return read_labelled(source, [method_of(scorer)], layout, judge)
    records = list(read_records(source, layout, method_of(scorer)))
    for record in records:
        with suppress(InputError):  # a row that cannot be read is counted later
            if (parse_row(record.fields).sampling or {}).get("reply") != "best" and record.fields:
                record.fields = with_best(scorer, record.fields) | {"correct": None}
    labelled = Labelled.of(records, judge or STRING_JUDGE)
    if labelled.judge is None:
        raise InputError(
            "a verdict on the first reply says nothing of the best one, so the rows need 'gold'; "
            "or record and label traffic that returns the best reply, and leave this option out"
        )
    return labelled


@dataclass(frozen=True)
class Progress:
    """How far a review is from its guarantee.

    `needed` more labels bring the next test, and 0 means that `study` holds the calibration.
    `left` answers have no verdict yet. `why` says what the last test showed, if it failed.
    """

    labels: int
    needed: int
    left: int
    study: Study | None = None
    why: str | None = None


class Calibrator:
    """Certifies labelled rows. It remembers each test, so asking after every label is cheap."""

    def __init__(self, scorer: Scorer, goal: Goal) -> None:
        if scorer.calibration:
            raise InputError("calibrate with a scorer that has no calibration of its own")
        self._scorer, self._goal = scorer, goal
        self._tested: dict[Hashable, Study | str] = {}

    def study(self, labelled: Labelled) -> Study:
        """Raises `CalibrationError`, with what would help, where there is no guarantee."""
        if not labelled.drawn:
            return self._test(labelled, frozenset(), None)
        progress = self.labels_needed(labelled)
        if progress.study is None:
            wait = (
                f"the review's {progress.labels:,} labels give no guarantee yet. They are tested "
                f"at counts fixed beforehand, and the next needs {progress.needed:,} more."
            )
            raise CalibrationError(f"{wait}\n{progress.why}" if progress.why else wait)
        return progress.study

    def labels_needed(self, labelled: Labelled) -> Progress:
        """Ask as often as you like, and stop when it says 0: the guarantee allows for that."""
        drawn, goal = labelled.drawn, self._goal
        count, left = len(drawn), len(labelled.unlabelled) - len(drawn)
        reached: list[Look] = []
        for look in looks(goal.risk, goal.confidence, labelled.pool, at_once=labelled.has_own):
            if look.labels > count:
                break
            reached.append(look)
        why = None
        for labels, confidence in reversed(reached):
            # Rows that all have their own verdicts leave nothing to draw, and get one plain test.
            level = confidence if labelled.unlabelled else None
            found = self._remembered(labelled, frozenset(drawn[:labels]), level)
            if isinstance(found, Study):
                note = f"Tested on the first {labels:,} of the review's {count:,} labels."
                found = replace(found, notes=[*found.notes, *[note] * (labels < count)])
                return Progress(count, 0, left, study=found)
            why = why or found
        return Progress(count, look.labels - count, left, why=why)

    def _remembered(self, labelled: Labelled, drawn: Set[str], level: float | None) -> Study | str:
        used = (key for key in labelled.fair if key in drawn or key not in labelled.unlabelled)
        test = level, tuple((key, labelled.fair[key].verdict) for key in used)
        if test not in self._tested:
            try:
                self._tested[test] = self._test(labelled, drawn, level)
            except CalibrationError as error:
                self._tested[test] = str(error)
        return self._tested[test]

    def _test(self, labelled: Labelled, drawn: Set[str], confidence: float | None) -> Study:
        method = method_of(self._scorer)
        warnings = check_verdicts(labelled, method)
        records, cohort = cohort_of(labelled, drawn)
        counts = [len(row.samples) + row.missing for row in cohort.rows]
        check_samples(records, counts, sample_count(method, cohort.rows, self._goal))
        cohort = replace(cohort, notes=[*cohort.notes, *warnings], confidence=confidence)
        return study(cohort, self._goal, self._scoring)

    def _scoring(self, options: Mapping[str, Any]) -> Scoring:
        scorer, setup = self._scorer, setup_of(self._scorer)
        if options:
            setup = replace(setup, options={**setup.options, **options})
            scorer = Scorer(f"{scorer.method}@{method_of(scorer).version}", **vars(setup))
        return Scoring(method_of(scorer), setup, partial(score_rows, scorer, deciding=True))
