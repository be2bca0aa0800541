"""Draws tables. Every plot's numbers are therefore a table as well."""

import io
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from mltc_toolkit.runs.reports.tables import Table, number, one_line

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

    def image(self, extension: Literal["svg", "pdf"]) -> bytes:
        """Its text stays text, and equal plots give equal bytes."""
        from matplotlib import style
        from matplotlib.figure import Figure

        no_date = {"Date" if extension == "svg" else "CreationDate": None}
        with style.context(["default", _STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser has more fonts
            figure = Figure(layout="constrained")
            self.draw(figure)
            image = io.BytesIO()
            figure.savefig(image, format=extension, metadata=no_date)
        return image.getvalue()


@dataclass(frozen=True)
class Lines(Plot):
    """The first column along the axis, and a line for each column that `series` names."""

    measure: str
    series: Sequence[str]
    #: Numbers that fix a series' colour, so that it is the same in every plot.
    styles: Mapping[str, int] = field(default_factory=dict)
    logarithmic: bool = False

    def draw(self, figure: "Figure") -> None:
        figure.set_size_inches(7.6, 3.7)
        axes = figure.subplots()
        rows = self.table.rows
        named = not self.table.is_numeric(0)
        places = list(range(len(rows))) if named else [number(row[0]) for row in rows]
        lines = []
        for position, name in enumerate(self.series):
            column = self.table.columns.index(name)
            values = [number(row[column]) for row in rows]
            lines += axes.plot(places, values, **_look(self.styles.get(name, position)))
        if self.logarithmic:
            axes.set_xscale("log")
            axes.minorticks_off()
        axes.set_xticks(places, [str(row[0]) for row in rows])
        axes.set(xlabel=self.table.columns[0], ylabel=self.measure)
        axes.grid(axis="y")
        axes.legend(lines, map(_short, self.series), loc="upper left", bbox_to_anchor=(1, 1))


@dataclass(frozen=True)
class Curves(Plot):
    """A curve for each name in the first column, of the last column against the one before it.

    The vertical axis runs from 0 to 1. The plot is narrow enough for a phone.
    """

    #: Also draw the line on which both are equal.
    diagonal: bool = False
    #: Numbers that fix a curve's colour, so that it is the same in every plot.
    styles: Mapping[str, int] = field(default_factory=dict)

    def draw(self, figure: "Figure") -> None:
        names = list(dict.fromkeys(str(row[0]) for row in self.table.rows))
        figure.set_size_inches(4.5, 3.5 + 0.2 * len(names))
        axes = figure.subplots()
        lines = []
        if self.diagonal:
            axes.plot([0, 1], [0, 1], color="#aaaaaa", linestyle="--", linewidth=1)
        for position, name in enumerate(names):
            rows = [row for row in self.table.rows if row[0] == name]
            x = [row[-2] if isinstance(row[-2], str) else number(row[-2]) for row in rows]
            look = _look(self.styles.get(name, position))
            lines += axes.plot(x, [number(row[-1]) for row in rows], clip_on=False, **look)
        axes.set(xlabel=self.table.columns[-2], ylabel=self.table.columns[-1], ylim=(0, 1))
        if self.table.is_numeric(-2):
            axes.set_xlim(0, 1)
        axes.grid()
        # Runs are named by their paths, which differ at the end.
        ends = [name if len(name) <= 45 else f"…{name[-44:]}" for name in map(one_line, names)]
        figure.legend(lines, ends, loc="outside lower center")


@dataclass(frozen=True)
class Bars(Plot):
    """A bar for each row, in a panel for each column after the first."""

    def draw(self, figure: "Figure") -> None:
        rows = self.table.rows
        panels = self.table.columns[1:]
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


def _look(series: int) -> dict[str, Any]:
    colour = _COLOURS[series % len(_COLOURS)]
    marker = _MARKERS[series % len(_MARKERS)]
    return {"color": colour, "marker": marker, "markersize": 4.5}


def _short(name: str, length: int = 28) -> str:
    return one_line(name if len(name) <= length else name[: length - 1] + "…")
