"""A judge's verdicts on the answers that are about to be shown. They never certify."""

from queue import SimpleQueue
from threading import Thread

from semuq._errors import SemuqError
from semuq._files.record import Record
from semuq._labels.judges import Judge, Verdict
from semuq._labels.labelled import judge_records
from semuq._labels.llm_judge import LlmJudge
from semuq._labels.verdict_file import Entry, VerdictFile
from semuq._review.answers import row_name
from semuq._scorer import Scorer


class Proposer:
    """Works in the background, so that a slow judge never holds the person up.

    `why_not` has the cause for each answer that the judge left open. None is asked about twice.
    """

    def __init__(self, judge: Judge, file: VerdictFile) -> None:
        self._judge, self._file = judge, file
        self._unaided = Scorer("judge", llm=judge.llm) if isinstance(judge, LlmJudge) else None
        self.name: str = judge.settings.get("model") or f"the {judge.settings['judge']} judge"
        self._seen: set[str] = set()
        self.why_not: dict[str, str] = {}
        self._waiting: SimpleQueue[tuple[str, Record]] = SimpleQueue()
        Thread(target=self._work, daemon=True).start()

    def ask(self, key: str, record: Record) -> None:
        if key not in self._seen:
            self._seen.add(key)
            self._waiting.put((key, record))

    def _work(self) -> None:
        while True:
            key, record = self._waiting.get()
            try:
                correct, why, *_ = self._verdict(record)
                if correct is not None:
                    self._file.add(
                        Entry(
                            key,
                            "right" if correct else "wrong",
                            "model",
                            by=self.name,
                            row=row_name(record),
                        )
                    )
            except (SemuqError, OSError) as error:
                why = str(error)
            if why:
                self.why_not[key] = why

    def _verdict(self, record: Record) -> Verdict:
        """By the accepted answers if the row has any; else an LLM judges by itself."""
        if judged := judge_records(self._judge, [record]):
            return judged[0]
        if self._unaided is None:
            return Verdict(None, "the row has no 'gold' answer to compare with")
        [result] = self._unaided.score_many([record.fields])
        if result.uncertainty is None:
            return Verdict(None, result.message)
        return Verdict(result.uncertainty < 0.5)
