"""Evaluation results as tables in a terminal."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.table import Table

from semuq._cli.display import console, plain
from semuq._evaluation.comparison import Performance, Trial

# A table keeps its own width rather than lose digits to a narrow terminal or a pipe.
_UNLIMITED = 10_000


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], names: int = 1) -> None:
    """The first `names` columns are text, and the rest are numbers."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for place, title in enumerate(header):
        table.add_column(plain(title), justify="left" if place < names else "right")
    for row in rows:
        table.add_row(*map(plain, row))
    screen = console()
    screen.width = _UNLIMITED
    screen.print(table)
    screen.print()


def print_trial(trial: Trial) -> None:
    share = "" if trial.accuracy is None else f", {trial.accuracy:.1%} of them right"
    print(plain(f"{trial.dataset}: {trial.compared:,} rows compared{share}\n"))
    print_table(
        ["Method", "AUROC", "95% interval", "AURAC", "PRR", "ms/question", "Scored"],
        (
            [label, *_metrics(found), f"{found.scored:,}/{trial.rows:,}"]
            for label, found in trial.methods.items()
        ),
    )
    differences = [
        [f"{d.first} - {d.second}", f"{d.auroc:+.3f}", "{:+.3f} to {:+.3f}".format(*d.interval)]
        for d in trial.differences
    ]
    if differences:
        print_table(["Difference", "AUROC", "95% interval"], differences)
    if trial.notes:
        print(*map(plain, trial.notes), "", sep="\n")


def _metrics(found: Performance) -> list[str]:
    seconds = found.seconds_per_question
    time = "n/a" if seconds is None else f"{seconds * 1000:,.{3 if seconds < 0.01 else 0}f}"
    if found.auroc_interval is None:
        return ["n/a"] * 4 + [time]
    interval = "{:.3f} to {:.3f}".format(*found.auroc_interval)
    return [f"{found.auroc:.3f}", interval, f"{found.aurac:.3f}", f"{found.prr:.3f}", time]
