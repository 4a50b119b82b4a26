"""The report: one table, four figures, and a page that holds them all."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from semuq._errors import InputError
from semuq._evaluation.comparison import EVALUATION_FORMAT, Trial
from semuq._evaluation.style import need_plots
from semuq._files.writing import write_rows
from semuq._report.figures import draw_figures
from semuq._report.page import page
from semuq._report.table import Table
from semuq._support import replacing


def prepare_report(folder: Path) -> None:
    """Fail now, not after the costly work, if a report cannot be written there."""
    need_plots()
    if folder.is_file():
        raise InputError(f"{folder} is a file; the report needs a folder")
    folder.mkdir(parents=True, exist_ok=True)


def write_report(trials: Sequence[Trial], folder: Path) -> Table:
    table = Table(trials)
    write_rows(table.records(), folder / "table.csv")
    texts = {
        "results.json": json.dumps(results(trials), indent=1),
        "table.md": table.markdown(),
        "table.tex": table.latex(),
        "report.html": page(table, draw_figures(trials, folder)),
    }
    for name, text in texts.items():
        with replacing(folder / name) as temporary:
            temporary.write_text(text, encoding="utf-8", errors="backslashreplace")
    return table


def results(trials: Sequence[Trial]) -> dict[str, Any]:
    """Every figure behind the report, ready for JSON."""
    return {"semuq_format": EVALUATION_FORMAT, "results": [asdict(trial) for trial in trials]}
