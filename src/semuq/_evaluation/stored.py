"""Compare methods on samples that are already stored."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, replace
from typing import Any

from semuq._evaluation.comparison import EVALUATION_FORMAT, Trial, compare
from semuq._evaluation.panel import Panel, parsed
from semuq._files.columns import Layout
from semuq._labels.labelled import Labelled, read_labelled
from semuq._labels.llm_judge import choose_judge
from semuq._methods.base import Setup
from semuq._scorer import Scorer

_CURVE_UP_TO = 10


def evaluate(
    rows: Any,
    methods: Iterable[str | Scorer] | None = None,
    *,
    nli: Any = None,
    judge: str | Callable[[str, Sequence[str]], bool | None] | None = None,
    judge_model: str | None = None,
    judge_base_url: str | None = None,
    encoding: str | None = None,
) -> dict[str, Any]:
    """How well each method's uncertainty finds the wrong answers among labelled rows.

    Args:
        rows: A file, a data frame or mappings, with `correct`, or with `answer` and `gold`.
        methods: Names, such as "match@1", or scorers. The default is match and seu.
        nli: The classifier whose work the NLI methods share, where they are given by name.
        judge: "string", "math", "llm", or a function of the answer and the accepted answers that
            returns True, False or None.
        judge_model: The LLM judge's name.
        judge_base_url: The LLM judge's endpoint.
        encoding: The file's encoding, where that is not UTF-8.

    Returns:
        What `semuq evaluate --json` prints for one file.
    """
    if isinstance(methods, str | Scorer):
        methods = [methods]
    panel = Panel(methods, Setup(nli=nli))
    chosen = choose_judge(judge, judge_model, judge_base_url)
    labelled = read_labelled(rows, panel.methods, Layout(encoding=encoding), chosen)
    trial = stored_trial("rows", labelled, panel)
    return {"semuq_format": EVALUATION_FORMAT, **asdict(trial)}


def stored_trial(
    name: str,
    labelled: Labelled,
    panel: Panel,
    *,
    curve: bool = False,
    advance: Callable[[int], None] = lambda _: None,
) -> Trial:
    """With `curve`, the rows are also scored on their first 2, 3 ... 10 samples."""
    rows = [row for row in map(parsed, labelled.rows) if row]
    most = max([2, *(len(row.samples) for row in rows)])
    counts = [*range(2, min(most, _CURVE_UP_TO + 1)), most] if curve else [most]
    trial = compare(panel.score(labelled.rows, counts, advance), labelled, counts)
    models = {str((row.sampling or {}).get("model") or "") for row in rows}
    return replace(trial, dataset=name, llm=(models.pop() or None) if len(models) == 1 else None)
