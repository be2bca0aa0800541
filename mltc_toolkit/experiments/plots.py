"""Draws tables. Every plot's numbers are therefore a table as well."""

import io
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from mltc_toolkit.experiments.tables import Table, number, one_line

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: Okabe and Ito's colours, which colour-blind readers can tell apart. Markers differ too.
_COLOURS = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#555555"
_MARKERS = "osD^vPX*"
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a name with two $ is not a formula
    "svg.fonttype": "none",
    "svg.hashsalt": "mltc-toolkit",
    "pdf.fonttype": 42,
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#888888",
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
}


@dataclass(frozen=True)
class Plot:
    table: Table

    def draw(self, figure: "Figure") -> None:
        raise NotImplementedError

    def images(self) -> dict[str, bytes]:
        """The plot by file extension. Its text stays text, and equal plots give equal bytes."""
        from matplotlib import style
        from matplotlib.figure import Figure

        images = {}
        with style.context(["default", _STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser has more fonts
            figure = Figure(layout="constrained")
            self.draw(figure)
            for extension, clock in ("svg", "Date"), ("pdf", "CreationDate"):
                figure.savefig(image := io.BytesIO(), format=extension, metadata={clock: None})
                images[extension] = image.getvalue()
        return images


@dataclass(frozen=True)
class Lines(Plot):
    """The first column along the axis, and a line for each of the last `series` columns."""

    measure: str
    series: Sequence[str]
    #: Numbers that fix a series' colour, so that it is the same in every plot.
    styles: Mapping[str, int] = field(default_factory=dict)
    logarithmic: bool = False

    def draw(self, figure: "Figure") -> None:
        figure.set_size_inches(7.6, 3.7)
        axes, rows = figure.subplots(), self.table.rows
        named = not self.table.is_numeric(0)
        places = list(range(len(rows))) if named else [number(row[0]) for row in rows]
        lines = []
        for position, name in enumerate(self.series):
            look = self.styles.get(name, position)
            lines += axes.plot(
                places,
                [number(row[position - len(self.series)]) for row in rows],
                color=_COLOURS[look % len(_COLOURS)],
                marker=_MARKERS[look % len(_MARKERS)],
                markersize=4.5,
            )
        if self.logarithmic:
            axes.set_xscale("log")
            axes.minorticks_off()
        axes.set_xticks(places, [str(row[0]) for row in rows])
        axes.set(xlabel=self.table.columns[0], ylabel=self.measure)
        axes.grid(axis="y")
        axes.legend(lines, map(_short, self.series), loc="upper left", bbox_to_anchor=(1, 1))


@dataclass(frozen=True)
class Bars(Plot):
    """A bar for each row, in a panel for each column after the first."""

    def draw(self, figure: "Figure") -> None:
        rows, panels = self.table.rows, self.table.columns[1:]
        figure.set_size_inches(9, 0.8 + 0.2 * len(rows))
        grid = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
        for panel, axes in enumerate(grid):
            lengths = [number(row[1 + panel]) for row in rows]
            axes.barh(range(len(rows)), lengths, color=_COLOURS[panel], height=0.7)
            axes.set_xlabel(panels[panel])
            axes.grid(axis="x")
            axes.tick_params(axis="y", length=0)
        grid[0].set_yticks(range(len(rows)), [_short(str(row[0]), 45) for row in rows])
        grid[0].set_ylim(len(rows) - 0.3, -0.7)


def _short(name: str, length: int = 28) -> str:
    return one_line(name if len(name) <= length else name[: length - 1] + "…")
