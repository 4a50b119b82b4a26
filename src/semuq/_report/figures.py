"""The four figures: AUROC against time, against M, by LLM and by embedder."""

import io
import math
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from semuq._evaluation import style
from semuq._evaluation.comparison import Trial
from semuq._methods import METHODS, find_method
from semuq._report.summary import Estimate, estimate, grouped, headline, is_defined, printed_name

_PANELS_ACROSS = 4
_LETTERS_AN_INCH = 11
_MEAN = (
    "the mean over LLMs and seeds, for the methods that could score every LLM. "
    "A method that needs no samples is a dashed line"
)
_BARS = "Bars are one standard error"

Draw = Callable[[Any, Sequence[Trial]], None]


@dataclass(frozen=True)
class Drawn:
    title: str
    caption: str
    svg: bytes


def draw_figures(trials: Sequence[Trial], folder: Path) -> list[Drawn]:
    """Write each figure as PDF and PNG, with a panel for each data set."""
    kinds: list[tuple[str, str, str, Draw]] = [
        ("time", "against scoring time", f"Each point is one M, and {_MEAN}", _against_time),
        ("samples", "against the number of samples", f"Each point is {_MEAN}", _against_samples),
        ("llms", "by LLM", _BARS, _by_llm),
        ("embedders", "by embedder", f"Each point is the mean over LLMs. {_BARS}", _by_embedder),
    ]
    panels = grouped(trials, lambda trial: trial.dataset)
    figures = []
    for number, (name, title, caption, draw) in enumerate(kinds, start=1):
        svg = _figure(panels, draw, folder / f"figure-{number}-{name}")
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
        if legend:
            figure.legend(
                legend.values(), legend, loc="outside lower center", ncols=6, columnspacing=1
            )
        for suffix in (".pdf", ".png"):
            style.save(figure, stem.with_suffix(suffix))
        svg = io.BytesIO()
        figure.savefig(svg, format="svg")
    return svg.getvalue()


def _look(method: str) -> dict[str, Any]:
    """A method looks the same in every figure."""
    place = list(METHODS).index(method) % len(style.COLOURS)
    name = printed_name(method)
    return {"color": style.COLOURS[place], "marker": style.MARKERS[place], "label": name}


def _curves(axes: Any, trials: Sequence[Trial]) -> dict[str, Any]:
    """Each method's rows of M, AUROC and seconds. One that needs no samples is drawn level."""
    curves = {}
    for label, first in headline(trials).items():
        points = [trial.methods[label].by_samples for trial in trials]
        if not all(points):
            continue
        curve = np.mean([[astuple(point) for point in each] for each in points], axis=0).T
        if find_method(first.method).min_samples:
            curves[first.method] = curve
        else:
            axes.axhline(curve[1, -1], linestyle="--", **{**_look(first.method), "marker": None})
    return curves


def _against_time(axes: Any, trials: Sequence[Trial]) -> None:
    for method, (_, auroc, seconds) in _curves(axes, trials).items():
        axes.plot(seconds * 1000, auroc, **_look(method))
    axes.set(xscale="log", xlabel="Scoring time a question (ms)")
    low, high = np.log10(axes.get_xlim())
    if high - low < 2:  # wide enough to hold two labelled ticks
        axes.set_xlim(10 ** np.floor(low), 10 ** np.ceil(high))
    # The default labels on a log scale are formulas, which the style leaves unparsed.
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")


def _against_samples(axes: Any, trials: Sequence[Trial]) -> None:
    for method, (samples, auroc, _) in _curves(axes, trials).items():
        axes.plot(samples, auroc, **_look(method))
    axes.set_xlabel("Samples, M")
    axes.locator_params(axis="x", integer=True, nbins=9, min_n_ticks=1)


def _by_llm(axes: Any, trials: Sequence[Trial]) -> None:
    llms = grouped(trials, lambda trial: trial.llm or "")
    series = {
        first.method: [estimate(same, label) for same in llms.values()]
        for label, first in headline(trials).items()
    }
    _dots(axes, list(llms), series)


def _by_embedder(axes: Any, trials: Sequence[Trial]) -> None:
    found = {
        (first.method, first.embedder): estimate(trials, label)
        for label, first in trials[0].methods.items()
        if first.embedder
    }
    embedders = list(dict.fromkeys(embedder for _, embedder in found))
    series = {method: [found.get((method, name)) for name in embedders] for method, _ in found}
    _dots(axes, embedders, series)


def _dots(axes: Any, names: list[str], series: dict[str, list[Estimate | None]]) -> None:
    """Points side by side over each name. Bars would need an axis that starts at zero."""
    for place, (method, estimates) in enumerate(series.items()):
        offset = 0.12 * (place - (len(series) - 1) / 2)
        points = [(x + offset, e.auroc, e.error) for x, e in enumerate(estimates) if e]
        if points:
            axes.errorbar(*zip(*points, strict=True), linestyle="", elinewidth=1, **_look(method))
    for x in range(1, len(names), 2):
        axes.axvspan(x - 0.5, x + 0.5, color="#F4F4F4", linewidth=0, zorder=0)
    inches = axes.figure.get_figwidth() / axes.get_gridspec().ncols
    crowded = len(names) * max(map(len, names), default=0) > _LETTERS_AN_INCH * inches
    slant = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axes.set_xticks(range(len(names)), names, **slant)
    axes.set_xlim(-0.5, max(len(names), 1) - 0.5)
    axes.grid(axis="x", visible=False)
