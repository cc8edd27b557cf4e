"""What all the plots share."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from .extras import plot_extra
from .render import harmless

if TYPE_CHECKING:
    from matplotlib.figure import Figure

OBSERVED = "#b4b4b4"


def new_figure(width: float, height: float) -> "Figure":
    pyplot = plot_extra("matplotlib.pyplot")
    figure: Figure = pyplot.figure(figsize=(width, height), layout="constrained")
    return figure


def name_ticks(axis: Any, labels: Iterable[object], most: int = 28, **style: Any) -> None:
    names = [harmless(label, most) for label in labels]
    axis.set_ticks(range(len(names)), names, parse_math=False, fontsize=8, **style)
    axis.set_tick_params(length=0)


def percent_tick(share: float, _: object) -> str:
    return f"{100 * share:.3g}%"


def message_figure(text: str) -> "Figure":
    figure = new_figure(4, 1)
    figure.text(0.5, 0.5, text, ha="center", va="center")
    return figure
