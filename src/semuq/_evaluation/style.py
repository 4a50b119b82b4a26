"""One look for every plot. Matplotlib's global state is left as it was found."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from semuq._errors import InputError
from semuq._support import extra, replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The Okabe-Ito colours, which stay distinct with colour blindness; markers do the same in grey.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#555555")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*", "<", ">")
GUIDE = {"color": "#999999", "linestyle": "--", "linewidth": 1}

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#E4E4E4",
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "savefig.dpi": 200,
    # Publishers refuse Type 3 fonts.
    "pdf.fonttype": 42,
    # A dollar sign in a user's name for something is not the start of a formula.
    "text.parse_math": False,
}


def need_plots() -> None:
    """Fail now, not after the costly work, if plots cannot be drawn."""
    with extra("eval", "Drawing figures"):
        import matplotlib  # noqa: F401


def check_picture(target: Path) -> None:
    """Fail now, not after the costly work, if no picture can be written there."""
    need_plots()
    from matplotlib.backend_bases import FigureCanvasBase

    if _format(target) not in FigureCanvasBase.get_supported_filetypes():
        raise InputError(f"cannot draw {target}: name a .png, .pdf or .svg file")
    if target.is_dir() or not target.parent.is_dir():
        raise InputError(f"cannot write {target}: name a file in a folder that exists")


def _format(target: Path) -> str:
    return target.suffix.removeprefix(".").lower() or "png"


@contextmanager
def figure(width: float, height: float) -> Iterator["Figure"]:
    """A figure of that many inches. Draw on it and `save` it inside the block."""
    need_plots()
    from matplotlib import cycler, style  # type: ignore[attr-defined]
    from matplotlib.figure import Figure

    with style.context(["default", {**_STYLE, "axes.prop_cycle": cycler(color=COLOURS)}]):
        yield Figure(figsize=(width, height), layout="constrained")


def save(drawn: "Figure", target: Path) -> None:
    """Write the figure in the format of the file's name."""
    with replacing(target) as temporary:
        drawn.savefig(temporary, format=_format(target))
