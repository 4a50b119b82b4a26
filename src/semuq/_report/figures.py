"""The four figures: AUROC against time, against M, by LLM and by embedder."""

import io
import math
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from semuq._evaluation import style
from semuq._evaluation.comparison import Performance, Trial
from semuq._methods import find_method
from semuq._report.summary import Estimate, estimate, grouped, headline, is_defined, printed_name

_PANELS_ACROSS = 4
_LETTERS_AN_INCH = 11
_MEAN = (
    "the mean over LLMs and seeds, for the methods that could score every LLM. "
    "A method that reads no samples has one point, or a dashed line"
)
_BARS = "Bars are one standard error"

Draw = Callable[[Any, Sequence[Trial]], None]
Series = list[tuple[dict[str, Any], list[Estimate | None]]]


@dataclass(frozen=True)
class Drawn:
    title: str
    caption: str
    svg: bytes


def draw_figures(trials: Sequence[Trial], folder: Path) -> list[Drawn]:
    """Write each figure as PDF and PNG, with a panel for each data set.

    Gives those that show something which the others do not.
    """
    panels = grouped(trials, lambda trial: trial.dataset)
    several = any(len({trial.llm for trial in same}) > 1 for same in panels.values())
    methods = trials[0].methods.values()
    sampled = any(find_method(found.method).reads_samples() for found in methods)
    idle = ["samples"] * (not sampled) + ["embedders"] * (len(methods) == len(headline(trials)))
    third = ("by LLM", _BARS, _by_llm) if several else ("by method", _BARS, _by_method)
    kinds: list[tuple[str, str, str, Draw]] = [
        ("time", "against scoring time", f"Each point is one M, and {_MEAN}", _against_time),
        ("samples", "against the number of samples", f"Each point is {_MEAN}", _against_samples),
        ("llms", *third),
        ("embedders", "by embedder", f"Each point is the mean over LLMs. {_BARS}", _by_embedder),
    ]
    figures = []
    for number, (name, title, caption, draw) in enumerate(kinds, start=1):
        svg = _figure(panels, draw, folder / f"figure-{number}-{name}")
        if name not in idle:
            figures.append(Drawn(f"Figure {number}. AUROC {title}", f"{caption}.", svg))
    return figures


def _figure(panels: dict[str, list[Trial]], draw: Draw, stem: Path) -> bytes:
    down = math.ceil(len(panels) / _PANELS_ACROSS)
    across = math.ceil(len(panels) / down)
    with style.figure(max(4.8, 2.7 * across), 2.6 * down + 0.6) as figure:
        legend: dict[str, Any] = {}
        for place, (dataset, trials) in enumerate(panels.items()):
            axes = figure.add_subplot(down, across, place + 1, sharey=next(iter(figure.axes), None))
            axes.set(title=textwrap.fill(dataset, 30), ylabel="" if place % across else "AUROC")
            if defined := list(filter(is_defined, trials)):
                draw(axes, defined)
            handles, labels = axes.get_legend_handles_labels()
            legend.update(zip(labels, handles, strict=True))
            if not handles:
                axes.set_axis_off()
                axes.text(0.5, 0.5, "Nothing to plot", ha="center", transform=axes.transAxes)
        if legend and draw is not _by_method:
            figure.legend(
                legend.values(),
                legend,
                loc="outside lower center",
                ncols=2 + 2 * across,
                columnspacing=1,
            )
        for suffix in (".pdf", ".png"):
            style.save(figure, stem.with_suffix(suffix))
        svg = io.BytesIO()
        figure.savefig(svg, format="svg")
    return svg.getvalue()


def _look(found: Performance, trials: Sequence[Trial]) -> dict[str, Any]:
    """A method looks the same in every figure."""
    names = [printed_name(first, trials) for first in headline(trials).values()]
    place = names.index(name := printed_name(found, trials))
    colour, marker = (each[place % len(each)] for each in (style.COLOURS, style.MARKERS))
    return {"color": colour, "marker": marker, "label": name}


def _curves(trials: Sequence[Trial]) -> Iterator[tuple[Any, dict[str, Any], bool]]:
    """Each method's rows of M, AUROC and seconds, its look, and whether it reads samples."""
    for label, first in headline(trials).items():
        points = [trial.methods[label].by_samples for trial in trials]
        if all(points):
            curve = np.mean([[astuple(point) for point in each] for each in points], axis=0).T
            yield curve, _look(first, trials), find_method(first.method).reads_samples()


def _against_time(axes: Any, trials: Sequence[Trial]) -> None:
    for (_, auroc, seconds), look, _ in _curves(trials):
        axes.plot(seconds * 1000, auroc, **look)
    axes.set(xscale="log", xlabel="Scoring time a question (ms)")
    low, high = np.log10(axes.get_xlim())
    if high - low < 2:  # wide enough to hold two labelled ticks
        axes.set_xlim(10 ** np.floor(low), 10 ** np.ceil(high))
    # The default labels on a log scale are formulas, which the style leaves unparsed.
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")


def _against_samples(axes: Any, trials: Sequence[Trial]) -> None:
    for (samples, auroc, _), look, sampled in _curves(trials):
        if sampled:
            axes.plot(samples, auroc, **look)
        else:
            axes.axhline(auroc[-1], linestyle="--", **look | {"marker": None})
    axes.set_xlabel("Samples, M")
    axes.locator_params(axis="x", integer=True, nbins=9, min_n_ticks=1)


def _by_llm(axes: Any, trials: Sequence[Trial]) -> None:
    llms = grouped(trials, lambda trial: trial.llm or "Not named")
    series = [
        (_look(first, trials), [estimate(same, label) for same in llms.values()])
        for label, first in headline(trials).items()
    ]
    _dots(axes, list(llms), series)
    axes.set_xlabel("LLM")


def _by_method(axes: Any, trials: Sequence[Trial]) -> None:
    """With one LLM there is nothing else to put along the axis."""
    methods = headline(trials)
    series = [
        (_look(first, trials), [estimate(trials, label) if x == label else None for x in methods])
        for label, first in methods.items()
    ]
    _dots(axes, [look["label"] for look, _ in series], series, apart=0)
    axes.set_xlabel("Method")


def _by_embedder(axes: Any, trials: Sequence[Trial]) -> None:
    embedding = [(label, found) for label, found in trials[0].methods.items() if found.embedder]
    embedders = list(dict.fromkeys(found.embedder or "" for _, found in embedding))
    series = []
    for same in grouped(embedding, lambda item: printed_name(item[1], trials)).values():
        estimates = {found.embedder: estimate(trials, label) for label, found in same}
        series.append((_look(same[0][1], trials), [estimates.get(name) for name in embedders]))
    _dots(axes, embedders, series)
    axes.set_xlabel("Embedder")


def _dots(axes: Any, names: list[str], series: Series, apart: float = 0.12) -> None:
    """Points side by side over each name. Bars would need an axis that starts at zero."""
    for place, (look, estimates) in enumerate(series):
        offset = apart * (place - (len(series) - 1) / 2)
        points = [(x + offset, e.auroc, e.error) for x, e in enumerate(estimates) if e]
        if points:
            axes.errorbar(*zip(*points, strict=True), linestyle="", elinewidth=1, **look)
    for x in range(1, len(names), 2):
        axes.axvspan(x - 0.5, x + 0.5, color="#F4F4F4", linewidth=0, zorder=0)
    inches = axes.figure.get_figwidth() / axes.get_gridspec().ncols
    crowded = len(names) * max(map(len, names), default=0) > _LETTERS_AN_INCH * inches
    slant = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axes.set_xticks(range(len(names)), names, **slant)
    axes.set_xlim(-0.5, max(len(names), 1) - 0.5)
    axes.grid(axis="x", visible=False)
