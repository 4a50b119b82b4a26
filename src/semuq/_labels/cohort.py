"""Which labelled rows take part in a test of the guarantee, and what each counts as."""

from collections.abc import Set

import numpy as np

from semuq._calibration.certifying import Cohort
from semuq._errors import InputError
from semuq._files.record import Record
from semuq._labels.labelled import Labelled
from semuq._rows import parse_row

_LEFT_OUT = (
    "have no verdict and are left out, which is sound only if the labelled rows were chosen "
    "without reading their answers"
)


def cohort_of(labelled: Labelled, drawn: Set[str]) -> tuple[list[Record], Cohort]:
    """The rows with a verdict of their own, and those of the review that are `drawn`.

    A verdict that was asked for and not given counts as wrong: the hard cases are left undecided.
    """
    records, rows, correct, blank, unknown, faults = [], [], [], [], [], []
    for index, (record, own) in enumerate(zip(labelled.records, labelled.own, strict=True)):
        reviewed = own.correct is not None or (drawn and labelled.keys[index] in drawn)
        verdict = labelled.verdicts[index] if reviewed else own
        if verdict.blank and not labelled.has_own:
            continue  # the draw has not reached it
        try:
            row = parse_row(record.fields or {"semuq_error": record.error or "it is empty"})
        except InputError as error:
            faults.append(f"{record.place}: {error}")
            continue
        if verdict.blank:
            blank.append((row, f"{record.place}: {verdict.why}"))
            continue
        records.append(record)
        rows.append(row)
        correct.append(bool(verdict.correct))
        if verdict.correct is None:
            unknown.append(f"{record.place}: {verdict.why}")
    if not rows:
        raise InputError(f"no labelled row can be scored ({(faults or ['there is none'])[0]})")

    notes = labelled.origins()
    for places, what in (
        (faults, "cannot be read and are left out"),
        (unknown, "have no clear verdict and count as wrong"),
        ([place for _, place in blank], _LEFT_OUT),
    ):
        if places:
            total = len(labelled.records)
            notes.append(f"{len(places):,} of {total:,} rows {what} (the first: {places[0]}).")
    unlabelled = [row for row, _ in blank]
    return records, Cohort(rows, np.array(correct), unlabelled, labelled.judge, notes)
