"""The house style of plots, and a quick way to draw long series."""

from __future__ import annotations

import io
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from eigenlattice.cores.definition import Plot

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a94a0",
    "axes.titlesize": 10,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6e9ed",
    "lines.linewidth": 1.3,
    "legend.edgecolor": "none",
    "xtick.color": "#4b5563",
    "ytick.color": "#4b5563",
}
_COLUMNS = 1000


def trace(axes: Axes, y: ArrayLike, x: ArrayLike | None = None, **style: Any) -> None:
    """Plot a series. A long one is drawn through the extremes of each pixel's worth of it."""
    values = np.asarray(y)
    kept = np.arange(len(values))
    if (span := len(values) // _COLUMNS) > 2:
        spans = np.pad(values, (0, -len(values) % span), mode="edge").reshape(-1, span)
        starts = kept[::span]
        kept = np.union1d(starts + spans.argmin(axis=1), starts + spans.argmax(axis=1))
    axes.plot(kept if x is None else np.asarray(x)[kept], values[kept], **style)


def png(plot: Plot) -> bytes:
    from matplotlib import rc_context
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogFormatter, LogFormatterMathtext

    image = io.BytesIO()
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The page's text has the name.
        figure = Figure(figsize=(8, 3.6), dpi=130, layout="constrained")
        plot.draw(figure)
        # Text is never parsed as mathematics, so logarithmic axes need plain labels.
        for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
            if isinstance(axis.get_major_formatter(), LogFormatterMathtext):
                axis.set_major_formatter("{x:g}")
            if isinstance(axis.get_minor_formatter(), LogFormatterMathtext):
                axis.set_minor_formatter(LogFormatter())
        # savefig would lay the figure out and then draw it a second time.
        FigureCanvasAgg(figure).print_png(image, pil_kwargs={"compress_level": 3})
    return image.getvalue()
