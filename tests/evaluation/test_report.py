import csv
import json
import re
from dataclasses import replace

import pytest

from semuq._evaluation.comparison import Difference, Performance, Point, Trial
from semuq._report import write_report
from semuq._report.table import Table

ODD_NAME = r"=A1|<script>$\frac{_&% [x]"


def settings(name):
    return {"method": name, "method_version": 1}


def trial(dataset, seed, **aurocs):
    methods = {
        name: Performance(name, None, settings(name), 50, {}, {}, undefined="it scored no row")
        if auroc is None
        else Performance(
            *(name, "mini" if name == "seu" else None, settings(name), 50, {}, {}),
            seconds_per_question=0.01,
            auroc=auroc,
            auroc_standard_error=0.04,
            by_samples=[Point(2, auroc - 0.1, 0.002), Point(3, auroc, 0.01)],
        )
        for name, auroc in aurocs.items()
    }
    return Trial(
        **{"dataset": dataset, "llm": "tiny", "seed": seed, "judge": None, "accuracy": 0.5},
        **{"rows": 50, "compared": 50, "methods": methods, "differences": [], "notes": [dataset]},
    )


TRIALS = [
    trial("trivia", 0, seu=0.6, kle=0.8, gnll=0.5),
    trial("trivia", 1, seu=0.7, kle=0.8, gnll=0.5),
    trial("trivia", 2, seu=0.8, kle=0.8, gnll=0.5),
    trial(ODD_NAME, 0, seu=0.9, kle=0.6, gnll=None),
    trial("one class", 0, seu=None, kle=None, gnll=None),
]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    write_report(TRIALS, folder)
    return folder


def test_cells_are_means_and_standard_errors_over_seeds():
    header, *body = Table(TRIALS).rendered(str, "*{}")
    assert [line[4:] for line in (header, *body)] == [
        ["SEU", "KLE", "G-NLL"],
        ["0.700 ± 0.058", "*0.800 ± 0.000", "0.500 ± 0.000"],
        ["*0.900 ± 0.040†", "0.600 ± 0.040†", "n/a"],
        ["n/a", "n/a", "n/a"],
        ["*0.800", "0.700", "n/a"],
    ]


def test_paired_differences_are_means_over_seeds_and_name_the_better_method():
    trials = [
        replace(each, differences=[Difference("seu", "kle", auroc, (auroc - 0.08, auroc + 0.08))])
        for each, auroc in zip(TRIALS, (-0.2, -0.1, 0, 0.05), strict=False)
    ]
    assert [cells[2:] for cells in Table(trials).differences()] == [
        ["SEU − KLE", "-0.100", "-0.180 to -0.020", "KLE"],
        ["SEU − KLE", "+0.050", "-0.030 to +0.130", "cannot tell"],
    ]


def test_the_csv_is_unrounded_and_runs_no_formula(report):
    with (report / "table.csv").open(encoding="utf-8") as file:
        records = list(csv.DictReader(file))
    assert float(records[0]["standard_error"]) == pytest.approx(0.1 / 3**0.5)
    assert [records[i]["error_over"] for i in (0, 3, 5)] == ["seeds", "rows", ""]
    assert (records[3]["dataset"], records[5]["undefined"]) == (f"'{ODD_NAME}", "it scored no row")


def test_names_stay_text_in_markdown_and_latex(report):
    assert r"| =A1\|\<script\>\$\\frac{\_\&% \[x\] | tiny |" in (report / "table.md").read_text()
    latex = (report / "table.tex").read_text()
    assert r"\$\textbackslash{}frac\{\_\&\% {[}x] & tiny & " in latex
    assert r"\textbf{0.900 $\pm$ 0.040$^\dagger$}" in latex


def test_the_page_holds_everything_and_loads_nothing(report):
    page = (report / "report.html").read_text()
    assert re.findall(r'(?:src|href)="([^,"]*)', page) == ["data:image/svg+xml;base64"] * 3
    assert "<b>0.800 ± 0.000</b>" in page
    assert "<script" not in page


def test_each_figure_is_there_for_print_and_screen(report):
    for name in ("1-time", "2-samples", "3-llms", "4-embedders"):
        assert (report / f"figure-{name}.pdf").read_bytes().startswith(b"%PDF")
        assert (report / f"figure-{name}.png").read_bytes().startswith(b"\x89PNG")
    assert json.loads((report / "results.json").read_text())["semuq_format"] == 1
