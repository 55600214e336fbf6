"""Pictures of results, as SVG or PNG."""

from __future__ import annotations

import io
import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from modelblame.contract.diagnoses import Cause
from modelblame.contract.evaluations import Charts, Confusion, Curve
from modelblame.contract.options import ImageFormat
from modelblame.contract.results import CurvePoint
from modelblame.reporting.wording import name_sides, printable, shorten

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: Draws one plot on the axes that it is given.
Panel: TypeAlias = Callable[["Axes"], None]

_STYLE = {
    "text.parse_math": False,  # A label such as $5-$10 is text.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "font.size": 10,
    "svg.hashsalt": "modelblame",
    "axes.formatter.limits": (-6, 12),  # 250000 on an axis, and not 2.5 under "1e5".
    "axes.formatter.useoffset": False,
}
#: The colours of the review page's dark theme.
_DARK = {
    **dict.fromkeys(("figure.facecolor", "axes.facecolor"), "#1b212a"),
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), "#e4e8ee"),
    "axes.edgecolor": "#9aa6b5",
}
# Okabe and Ito's colours, which stay apart for colour-blind readers.
_METHODS = {
    "analytic": ("#0072b2", "o"),
    "weighted_jaccard": ("#d55e00", "s"),
    "jaccard": ("#e69f00", "^"),
    "euclidean": ("#777777", "D"),
}
_KINDS = {"false_negative": "False negatives", "false_positive": "False positives", "all": "Bugs"}
_MOST_NAMED_CLASSES = 15
_MOST_BINS_WITH_ZEROS, _MOST_BARS_WITH_FIGURES = 4, 24
_drawing = threading.Lock()  # matplotlib's settings are global.


def render(
    panels: Sequence[Panel], image_format: ImageFormat, columns: int = 2, dark: bool = False
) -> bytes:
    """One image, with a pair of axes for each function to draw on."""
    import matplotlib.figure  # It takes a second, and most programs draw nothing.

    columns = max(min(columns, len(panels)), 1)
    rows = max(-(-len(panels) // columns), 1)
    with _drawing, matplotlib.rc_context(_STYLE | _DARK if dark else _STYLE):  # type: ignore[arg-type]
        figure = matplotlib.figure.Figure((4.8 * columns, 3.6 * rows), layout="constrained")
        for place, draw in enumerate(panels, 1):
            draw(figure.add_subplot(rows, columns, place))
        figure.savefig(image := io.BytesIO(), format=image_format, dpi=130, metadata={"Date": None})
    return image.getvalue()


def ease_of_change(curves: Sequence[CurvePoint], title: str = "") -> list[Panel]:
    """The paper's Figure 1: for each kind of bug, the drop in loss against the budget."""
    kinds = [kind for kind in _KINDS if any(point.bug_kind == kind for point in curves)]
    return [partial(_loss_drops, curves, kind, title) for kind in kinds]


def _loss_drops(curves: Sequence[CurvePoint], kind: str, title: str, axes: Axes) -> None:
    for method, (colour, marker) in _METHODS.items():
        if line := [p for p in curves if (p.method, p.bug_kind) == (method, kind)]:
            axes.errorbar(
                [point.budget for point in line],
                [point.mean_loss_drop for point in line],
                [point.standard_error or 0 for point in line],
                label=method,
                color=colour,
                marker=marker,
                markersize=4,
                capsize=2,
            )
    axes.set(title=f"{_KINDS[kind]}{title}", xlabel="Labels changed", ylabel="Mean drop in loss")
    axes.locator_params("x", integer=True)
    axes.axhline(0, color="#bbbbbb", linewidth=0.8, zorder=0)
    axes.legend(fontsize=8)


def causes(found: Sequence[Cause]) -> list[Panel]:
    """For each cause, its rows before and after its action, beside the others."""
    return [partial(_contrast, cause) for cause in found]


def _contrast(cause: Cause, axes: Axes) -> None:
    contrast, (group, after, rest) = cause.contrast, name_sides(cause)
    places, few = np.arange(len(contrast.bins)), len(contrast.bins) <= _MOST_BINS_WITH_ZEROS
    series = (
        (group, contrast.group, "#d55e00"),
        (after, contrast.after, "#0072b2"),
        (rest, contrast.rest, "#999999"),
    )
    drawn = [(name, shares, colour) for name, shares, colour in series if shares is not None]
    height = 0.8 / len(drawn)
    for place, (name, shares, colour) in enumerate(drawn):
        offset = (place + 0.5) * height - 0.4
        bars = axes.barh(places + offset, shares, height, color=colour, label=name)
        figures = [f"{share:.0%}" if few or share > 0.005 else "" for share in shares]
        if len(drawn) * len(places) <= _MOST_BARS_WITH_FIGURES:
            axes.bar_label(bars, figures, padding=2, size=8 if few else 6.5)
    axes.set_yticks(places, [_short(name, 24) for name in contrast.bins], size=8)
    axes.set_title(_short(contrast.title, 48), size=10, pad=20)
    axes.set(xlabel="Share of rows", ylim=(len(places) - 0.4, -0.6))
    axes.margins(x=0.1)
    axes.xaxis.set_major_formatter("{x:.0%}")
    axes.legend(
        fontsize=8,
        ncols=3,
        columnspacing=1,
        handlelength=1,
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        borderaxespad=0,
    )


def evaluation(charts: Charts) -> list[Panel]:
    panels: list[Panel] = []
    if charts.confusion:
        panels.append(partial(_confusion, charts.confusion))
    if charts.roc:
        panels.append(partial(_curves, charts.roc, "ROC", "False positive rate", "Recall"))
        panels.append(
            partial(_curves, charts.precision_recall, "Precision and recall", "Recall", "Precision")
        )
    if charts.scatter:
        panels.append(partial(_scatter, charts.scatter))
    return panels


def _confusion(confusion: Confusion, axes: Axes) -> None:
    from matplotlib.colors import LinearSegmentedColormap

    counts, names = np.array(confusion.counts), [_short(label) for label in confusion.labels]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    shades = LinearSegmentedColormap.from_list("shares", [axes.get_facecolor(), "#0b5a9c"])
    axes.imshow(shares, cmap=shades, vmin=0, vmax=1, aspect="auto")
    axes.set(title="Confusion matrix", xlabel="Prediction", ylabel="Label")
    if len(names) <= _MOST_NAMED_CLASSES:
        axes.set_xticks(range(len(names)), names, rotation=45 * (len("".join(names)) > 36))
        axes.set_yticks(range(len(names)), names)
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if shares[row, column] > 0.7 else None
            axes.text(column, row, f"{count:,}", color=colour, ha="center", va="center", size=8)


def _curves(curves: Sequence[Curve], title: str, across: str, up: str, axes: Axes) -> None:
    lines = [axes.plot(curve.x, curve.y)[0] for curve in curves]
    if title == "ROC":
        axes.axline((0, 0), slope=1, color="#bbbbbb", linewidth=0.8, zorder=0)
    axes.set(title=title, xlabel=across, ylabel=up, xlim=(-0.01, 1.01), ylim=(0, 1.02))
    axes.legend(lines, [_short(curve.label) for curve in curves], fontsize=8)


def _scatter(points: Curve, axes: Axes) -> None:
    axes.scatter(points.x, points.y, s=8, alpha=0.5, color="#0072b2", linewidths=0)
    axes.axline((points.x[0], points.x[0]), slope=1, color="#bbbbbb", linewidth=0.8, zorder=0)
    axes.set(title="Predictions against labels", xlabel="Label", ylabel="Prediction")


def _short(label: object, most: int = 18) -> str:
    return shorten(printable(str(label)), most)
