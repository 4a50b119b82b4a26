"""One review: which answer is next, what has been said so far, and how far the guarantee is."""

from collections import Counter
from itertools import islice
from pathlib import Path
from threading import Lock
from typing import Any

from semuq._calibration.certifying import Goal, Study
from semuq._errors import InputError
from semuq._evaluation.calibrating import Calibrator
from semuq._evaluation.calibration_output import save, summary
from semuq._files.columns import Layout
from semuq._labels.judges import Judge
from semuq._labels.labelled import Labelled
from semuq._labels.verdict_file import Entry, Kind, Mark, VerdictFile, standing_verdicts
from semuq._review.answers import Answers, Order, row_name
from semuq._review.cards import card
from semuq._review.proposals import Proposer
from semuq._scorer import Scorer

Json = dict[str, Any]
_AHEAD = 4  # answers whose turn is fixed, so that a judge can work on them early


class Desk:
    """The verdict file is the only memory that matters: tabs and processes can share a review.

    An answer that has been dealt stays next until it has a verdict, whatever rows arrive
    meanwhile, so nobody can pass over a hard one unseen by the certificate.
    """

    def __init__(
        self,
        path: Path,
        output: Path,
        scorer: Scorer,
        goal: Goal,
        *,
        layout: Layout | None = None,
        order: Order = "random",
        judge: Judge | None = None,
    ) -> None:
        self._path, self._output, self._scorer, self._goal = path, output, scorer, goal
        self._calibrator = Calibrator(scorer, goal)
        self._answers = Answers(path, scorer, layout or Layout(), order)
        self._kind: Kind = "fair" if order == "random" else "triage"
        self.file = VerdictFile(path)
        self._proposer = judge and Proposer(judge, self.file)
        self._dealt: list[str] = []
        self._card: Json = {}
        self._saved: Study | None = None
        self._lock = Lock()

    def state(self) -> Json:
        """All that the page shows."""
        with self._lock:
            labelled, given = self._deal()
            progress = self._progress(labelled) if self._kind == "fair" else None
            return {
                "file": self._path.name,
                "kind": self._kind,
                "tally": Counter(entry.verdict for entry in given.values()),
                "left": len(self._answers.order) - len(given),
                "last": next(reversed(given), None),
                "card": self._next_card(labelled) if self._dealt else None,
                "progress": progress,
                "notes": list(self._answers.notes()),
            }

    def mark(self, key: str, verdict: Mark, kind: Kind) -> None:
        """The verdict is on the disk when this returns."""
        with self._lock:
            labelled, given = self._deal()
            if kind != self._kind:
                raise InputError("the review has been started again in another order")
            if key not in given and key not in self._dealt:
                raise InputError("that answer is not the next one, or is no longer in the file")
            if verdict == "undo" and key not in given:
                return  # it was sent twice, or from two tabs
            row = row_name(labelled.records[self._answers.order[key]])
            self.file.add(Entry(key, verdict, kind, labelled.pool, row=row))
            if verdict == "undo":
                self._dealt.insert(0, key)

    def calibrate(self) -> str:
        """Write the calibration, and say what was written."""
        with self._lock:
            study = self._calibrator.study(self._deal()[0])
            written = save(study, self._output)
            self._saved = study
            return f"{summary(study.calibration)}\n{written}"

    def _deal(self) -> tuple[Labelled, dict[str, Entry]]:
        """Catch up with both files. Gives the rows, and this order's verdicts."""
        self._answers.refresh()
        labelled, order = self._answers.labelled.reviewed(self.file.read()), self._answers.order
        standing = standing_verdicts(labelled.entries, self._kind)
        given = {key: entry for key, entry in standing.items() if key in order}
        self._dealt = [key for key in self._dealt if key in order and key not in given]
        fresh = (key for key in order if key not in given and key not in self._dealt)
        self._dealt += list(islice(fresh, max(_AHEAD - len(self._dealt), 0)))
        if self._proposer:
            proposed = standing_verdicts(labelled.entries, "model")
            for key in self._dealt:
                if key not in proposed:
                    self._proposer.ask(key, labelled.records[order[key]])
        return labelled, given

    def _next_card(self, labelled: Labelled) -> Json:
        key = self._dealt[0]
        index = self._answers.order[key]
        if self._card.get("key") != key:
            with_score = self._kind == "triage"
            self._card = card(labelled.records[index], self._scorer, with_score) | {"key": key}
        return self._card | {"opinions": self._opinions(labelled, key, index)}

    def _opinions(self, labelled: Labelled, key: str, index: int) -> list[Json]:
        """Earlier verdicts on this answer. One without a `verdict` is pending, or says `why`."""
        opinions: list[Json] = []
        if (own := labelled.own[index].correct) is not None:
            opinions.append({"kind": "own", "verdict": "right" if own else "wrong"})
        kinds: tuple[Kind, ...] = ("fair", "triage", "model")
        for kind in kinds:
            if entry := standing_verdicts(labelled.entries, kind).get(key):
                opinions.append({"kind": kind, "verdict": entry.verdict, "by": entry.by})
            elif kind == "model" and (judge := self._proposer):
                opinions.append({"kind": kind, "by": judge.name, "why": judge.why_not.get(key)})
        return opinions

    def _progress(self, labelled: Labelled) -> Json:
        goal = {"risk": self._goal.risk, "confidence": self._goal.confidence}
        try:
            found = self._calibrator.labels_needed(labelled)
        except InputError as error:
            return goal | {"why": str(error)}
        counts = {"labels": found.labels, "needed": found.needed, "left": found.left}
        if (study := found.study) is None:
            return goal | counts | {"why": found.why}
        ready = {
            "summary": summary(study.calibration),
            "notes": study.notes,
            "output": str(self._output),
            "saved": self._saved is not None and self._saved.calibration is study.calibration,
            "replaces": self._output.exists(),
        }
        return goal | counts | {"ready": ready}
