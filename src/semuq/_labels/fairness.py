"""Signs in a user's file that its verdicts do not speak for the answers to come."""

from collections.abc import Sequence
from dataclasses import replace

from semuq._calibration.safeguards import CLEAR
from semuq._calibration.significance import p_same_share
from semuq._codes import Flag
from semuq._errors import CalibrationError
from semuq._files.record import Record
from semuq._labels.judges import STRING_JUDGE
from semuq._labels.labelled import Labelled, judge_records
from semuq._methods.base import Method


def only_right_are_marked(labelled: Labelled) -> str | None:
    """The first row without a verdict, where every verdict that the rows bring is "right"."""
    if {verdict.correct for verdict in labelled.own} - {None} != {True}:
        return None
    unmarked = (
        f"{record.place}: {verdict.why}"
        for index, (record, verdict) in enumerate(zip(labelled.records, labelled.own, strict=True))
        if verdict.correct is None and record.fields
        if not (labelled.fair and labelled.keys[index] in labelled.fair)
    )
    return next(unmarked, None)


def check_verdicts(labelled: Labelled, method: Method) -> list[str]:
    """Raises `CalibrationError` where they cannot certify. Gives warnings where they may not."""
    if first := only_right_are_marked(labelled):
        raise CalibrationError(
            f'every verdict is "right", and other rows have a blank or unreadable one ({first}). '
            "If only the right answers were marked, mark the wrong ones too. Remove the unlabelled "
            "rows only if the labelled ones were chosen without reading their answers"
        )
    both = zip(labelled.records, labelled.own, strict=True)
    own = [record for record, verdict in both if verdict.correct is not None]
    _check_lapsed(labelled)
    if not labelled.judge:
        _check_blanks(labelled, own)
    return [*([] if labelled.judge else _stale(own)), *_already_accepted(own, method)]


def _check_blanks(labelled: Labelled, own: Sequence[Record]) -> None:
    """Where the rows have `gold`, it shows whether the wrong answers were left unmarked."""
    both = zip(labelled.records, labelled.verdicts, strict=True)
    if not (blank := [record for record, verdict in both if verdict.blank]):
        return
    marked, unmarked = (judge_records(STRING_JUDGE, each).values() for each in (own, blank))
    ours, theirs = ((sum(not v.correct for v in each), len(each)) for each in (marked, unmarked))
    if _clearly_more(theirs, ours):
        raise CalibrationError(
            "{:,} of {:,} answers without a verdict differ from 'gold', but only ".format(*theirs)
            + "{:,} of {:,} with one. Mark the wrong answers too, or use --judge".format(*ours)
        )


def _check_lapsed(labelled: Labelled) -> None:
    """Removing the wrong answers, or drawing them again, takes their verdicts with them."""
    present = set(labelled.keys) if labelled.fair else set()
    wrong: dict[bool, list[bool]] = {True: [], False: []}
    for key, entry in labelled.fair.items():
        wrong[key in present].append(entry.verdict != "right")
    kept, gone = ((sum(wrong[here]), len(wrong[here])) for here in (True, False))
    if _clearly_more(gone, kept):
        raise CalibrationError(
            "{1:,} reviewed answers are no longer in the file, and {0:,} of them ".format(*gone)
            + "were wrong, so the rest are no fair draw. Put them back, or review new rows"
        )


def _clearly_more(first: tuple[int, int], second: tuple[int, int]) -> bool:
    """Each is some wrong answers, and the rows that they are among."""
    return first[0] * second[1] > second[0] * first[1] and p_same_share(first, second) <= CLEAR


def check_samples(records: Sequence[Record], drawn: Sequence[int], count: int) -> None:
    """Rows that an earlier rule stopped would count as never accepted, yet are in use."""
    stopped = [
        (number, record.place)
        for record, number in zip(records, drawn, strict=True)
        if number < count and _decided_early(record)
    ]
    if stopped:
        fewest, place = min(stopped)
        raise CalibrationError(
            f"an earlier calibration stopped {len(stopped):,} rows before their {count} samples "
            f"({place}), so the others are no fair draw. Sample them in full, as `semuq sample` "
            f"and `serve --record` do{f', or calibrate with -n {fewest}' if fewest > 1 else ''}"
        )


def _decided_early(record: Record) -> bool:
    """Not a row that lacks samples because they failed, or because a file keeps few of them."""
    sampling, result = record.fields.get("sampling"), record.original
    if "accept" not in result or result.get("reason") or not isinstance(sampling, dict):
        return False
    return not sampling.get("error") and Flag.NEEDS_MORE_SAMPLES not in str(result.get("flags"))


def _stale(records: Sequence[Record]) -> list[str]:
    """The first release's `sample` kept an earlier answer's verdict beside the new answer."""
    names = {name for record in records for name in record.original}
    if "input_answer" not in names or names & {"input_correct", "input_wrong"}:
        return []
    earlier = [
        replace(record, fields={**record.fields, "answer": record.original.get("input_answer")})
        for record in records
    ]
    now, then = (judge_records(STRING_JUDGE, each) for each in (records, earlier))
    fit = sum(
        (now[index].correct == known) - (then[index].correct == known)
        for index in now.keys() & then.keys()
        for known in [records[index].fields.get("correct")]
    )
    if fit < 0:
        raise CalibrationError(
            "the verdicts fit 'input_answer', an earlier answer, better than 'answer'. Label the "
            "new answers, or judge them against 'gold' with --judge"
        )
    doubt = "The rows have an 'input_answer': verdicts on that say nothing of the new 'answer'."
    return [] if fit else [doubt]


def _already_accepted(records: Sequence[Record], method: Method) -> list[str]:
    accepted = (str(record.original.get("accept")).lower() == "true" for record in records)
    if not (records and all(accepted)):
        return []
    scorer = (str(records[0].original.get(name)) for name in ("method", "method_version"))
    if tuple(scorer) != (method.name, str(method.version)):
        raise CalibrationError(
            "an earlier decision accepted every labelled row, so they say nothing of the answers "
            "that it rejected and this method may accept. Label rejected rows too; if there were "
            "none, remove the column 'accept'"
        )
    return ["An earlier decision accepted every labelled row, so the share accepted reads high."]
