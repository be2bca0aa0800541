"""A table of results, as text, CSV and LaTeX."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TextIO

from mltc_toolkit.files.spreadsheet import csv_writer

SIGNIFICANCE = 0.05
BETTER, WORSE = "▲", "▼"

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_LATEX = str.maketrans(
    {sign: "\\" + sign for sign in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    # After a row's closing \\, these would be read as its arguments.
    | {"[": "{[}", "*": "{*}"}
    | {BETTER: r"$\uparrow$", WORSE: r"$\downarrow$"}
    | {"−": "$-$", "≤": r"$\leq$", "α": r"$\alpha$"}
)


@dataclass(frozen=True)
class Tested:
    """A score, with the one-tailed p-values of its being better and worse than another."""

    value: float
    better: float
    worse: float

    @property
    def mark(self) -> str:
        return BETTER if self.better < SIGNIFICANCE else WORSE if self.worse < SIGNIFICANCE else ""


Cell = str | int | float | Tested | None


@dataclass(frozen=True)
class Table:
    #: The name of its files.
    name: str
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    digits: int = 3

    def is_numeric(self, column: int) -> bool:
        return not any(isinstance(row[column], str) for row in self.rows)

    def text(self, cell: Cell) -> str:
        """A cell without its mark."""
        if isinstance(cell, Tested | float):
            return f"{number(cell):z.{self.digits}f}".replace("-", "−")
        return "" if cell is None else f"{cell:,}" if isinstance(cell, int) else one_line(cell)

    def texts(self) -> list[list[str]]:
        return [[f"{self.text(cell)} {mark(cell)}".strip() for cell in row] for row in self.rows]

    def write_csv(self, stream: TextIO) -> None:
        """A column with tests is followed by the p-values of being better."""
        tested = [
            any(isinstance(row[column], Tested) for row in self.rows)
            for column in range(len(self.columns))
        ]
        lines: list[list[tuple[object, object]]] = [[(name, f"{name} p") for name in self.columns]]
        lines += [list(map(_value_and_p, row)) for row in self.rows]
        writer = csv_writer(stream)
        for pairs in lines:
            writer.writerow(
                cell
                for pair, has_p in zip(pairs, tested, strict=True)
                for cell in pair[: 1 + has_p]
            )

    def write_latex(self, stream: TextIO) -> None:
        def line(cells: Sequence[str]) -> str:
            return " & ".join(cells) + r" \\"

        def shown(cell: Cell) -> str:
            return _latex(self.text(cell)) + (rf"\rlap{{{_latex(mark(cell))}}}" * bool(mark(cell)))

        layout = "".join("lr"[self.is_numeric(column)] for column in range(len(self.columns)))
        lines = [
            r"% Needs \usepackage{booktabs}.",
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{_latex(f'{self.title}. {self.note}'.strip())}}}",
            rf"\begin{{tabular}}{{{layout}}}",
            r"\toprule",
            line(list(map(_latex, self.columns))),
            r"\midrule",
            *(line(list(map(shown, row))) for row in self.rows),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
        ]
        stream.write("\n".join(lines) + "\n")


def number(cell: Cell) -> float:
    """NaN for a cell that holds none."""
    if isinstance(cell, Tested):
        return cell.value
    return float(cell) if isinstance(cell, int | float) else float("nan")


def mark(cell: Cell) -> str:
    return cell.mark if isinstance(cell, Tested) else ""


def one_line(text: str) -> str:
    """Without the characters that SVG, LaTeX or UTF-8 cannot hold."""
    return _CONTROL.sub(" ", text)


def _value_and_p(cell: Cell) -> tuple[Cell, Cell]:
    if isinstance(cell, Tested):
        return round(cell.value, 6), float(f"{cell.better:.4g}")
    return round(cell, 6) if isinstance(cell, float) else cell, None


def _latex(text: str) -> str:
    return one_line(text).translate(_LATEX)
