"""Pictures of results, as SVG or PNG."""

import io
import threading
from collections.abc import Callable, Sequence

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from modelblame.options import ImageFormat
from modelblame.results import CurvePoint

_STYLE = {
    "text.parse_math": False,  # A label such as $5-$10 is text.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "font.size": 10,
    "svg.hashsalt": "modelblame",
}
# Okabe and Ito's colours, which stay apart for colour-blind readers.
_METHODS = {
    "analytic": ("#0072b2", "o"),
    "weighted_jaccard": ("#d55e00", "s"),
    "jaccard": ("#e69f00", "^"),
    "euclidean": ("#777777", "D"),
}
_KINDS = {"false_negative": "False negatives", "false_positive": "False positives", "all": "Bugs"}
_drawing = threading.Lock()  # matplotlib's settings are global.


def render(
    panels: Sequence[Callable[[Axes], None]], image_format: ImageFormat, columns: int = 2
) -> bytes:
    """One image, with a pair of axes for each function to draw on."""
    columns = max(min(columns, len(panels)), 1)
    rows = max(-(-len(panels) // columns), 1)
    with _drawing, matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure((4.8 * columns, 3.6 * rows), layout="constrained")
        for place, draw in enumerate(panels, 1):
            draw(figure.add_subplot(rows, columns, place))
        figure.savefig(image := io.BytesIO(), format=image_format, dpi=130, metadata={"Date": None})
    return image.getvalue()


def ease_of_change(curves: Sequence[CurvePoint], title: str = "") -> list[Callable[[Axes], None]]:
    """The paper's Figure 1: for each kind of bug, the drop in loss against the budget."""

    def panel(kind: str) -> Callable[[Axes], None]:
        def draw(axes: Axes) -> None:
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
            axes.set(
                title=f"{_KINDS[kind]}{title}", xlabel="Labels changed", ylabel="Mean drop in loss"
            )
            axes.axhline(0, color="#bbbbbb", linewidth=0.8, zorder=0)
            axes.legend(fontsize=8)

        return draw

    return [panel(kind) for kind in _KINDS if any(point.bug_kind == kind for point in curves)]
