"""The plots of `reproduce tanh`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from eigenlattice.golden.formats import Floats
from eigenlattice.reproduce.tanh import published
from eigenlattice.reproduce.tanh.experiments import CHOSEN_SIZE, GAINS, METHODS, SIZES, Activation

Grids = dict[str, Floats]
"""For each method, a row for each gain and a column for each size."""

THEIRS: dict[str, Any] = {"linestyle": "", "marker": "o", "color": "black", "fillstyle": "none"}


def size_name(size: int) -> str:
    return f"{size} B" if size < 1024 else f"{size // 1024} kB"


def activation(figure: Figure) -> None:
    curve, errors = figure.subplots(1, 2)
    s = np.linspace(-20, 20, 1 << 16)
    curve.plot(s, Activation("paper", 1).exact(s), label="the paper's curve")
    curve.plot(s, np.tanh(s / 4), "k:", label="tanh(s/4)")
    curve.axvspan(-1, 1, color="C2", alpha=0.2, linewidth=0, label="pass")
    curve.axvspan(16, 20, color="C3", alpha=0.15, linewidth=0, label="saturation")
    curve.axvspan(-20, -16, color="C3", alpha=0.15, linewidth=0)
    curve.set(xlabel="s", ylabel="output", xlim=(-20, 20))
    curve.legend(loc="upper left")
    s = np.linspace(0, 20, 500 * 256, endpoint=False)
    for method in METHODS:
        unit = Activation(method, 1)
        rounded = unit.rounded(s)
        error = np.abs(unit.outputs(rounded)[SIZES.index(CHOSEN_SIZE)] - unit.exact(rounded))
        errors.plot(s[::256], 100 * error.reshape(500, -1).max(axis=1), label=method)
    errors.set(xlabel="s", ylabel="largest error nearby, %", yscale="log")
    errors.legend()


def error_by_size(means: Grids, maxima: Grids, figure: Figure) -> None:
    panels = ("maximum", maxima, published.MAXIMA), ("mean", means, published.MEANS)
    for axes, (name, ours, theirs) in zip(figure.subplots(1, 2), panels, strict=True):
        for method in METHODS:
            axes.plot(SIZES, ours[method][-1], label=method)
        axes.plot(published.SIZES, theirs, **THEIRS, label="published")
        size_axis(axes)
        axes.set_ylabel(f"{name} error, %")
    axes.legend()


def by_gain(errors: Grids, label: str, theirs: Sequence[tuple[int, float]], figure: Figure) -> None:
    panels = figure.subplots(1, len(METHODS), sharey=True)
    colours = colormaps["viridis"](np.linspace(0, 0.9, len(SIZES)))
    for axes, method in zip(panels, METHODS, strict=True):
        axes.set_prop_cycle(color=colours)
        lines = axes.semilogy(GAINS, errors[method])
        axes.set(title=method, xlabel="gain", xticks=GAINS[::2])
    panels[0].plot(*np.transpose(theirs), **THEIRS)
    panels[0].set_ylabel(label)
    figure.legend(lines, [size_name(size) for size in SIZES], loc="outside right center")


def transfer_by_size(transfers: dict[str, Grids], figure: Figure) -> None:
    panels = figure.subplots(1, len(METHODS), sharey=True)
    for axes, method in zip(panels, METHODS, strict=True):
        for number, (band, errors) in enumerate(transfers.items()):
            axes.plot(SIZES, errors[method][0], color=f"C{number}", label=band)
            axes.plot(SIZES, errors[method][-1], "--", color=f"C{number}")
        size_axis(axes)
        axes.set_title(method)
    for _, error in published.RMS_POINTS:
        panels[0].plot(CHOSEN_SIZE, error, **THEIRS)
    panels[0].set_ylabel("RMS error")
    panels[-1].legend(title="bandwidth")


def size_axis(axes: Axes) -> None:
    axes.set(xscale="log", yscale="log", xlabel="table size")
    axes.set_xticks(SIZES[::5], [size_name(size) for size in SIZES[::5]])
    axes.set_xticks(SIZES, [], minor=True)
