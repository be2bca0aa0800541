"""A table of results, as text, CSV, Markdown, LaTeX and HTML."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from html import escape
from numbers import Integral

from mltc_toolkit.formats.files.spreadsheet import csv_writer

BETTER = "▲"
WORSE = "▼"

#: A narrow screen cannot show longer cells, or more columns, side by side.
_LONG_TEXT = 60
_MANY_COLUMNS = 4
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
#: What could start markup. A bracket alone does not, so intervals stay readable.
_MARKDOWN = re.compile(r"[\\`*_<|&$~]|\](?=[(\[])")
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
class Estimate:
    """A score, with what is known of its uncertainty."""

    value: float
    interval: tuple[float, float] | None = None
    p_value: float | None = None
    #: BETTER or WORSE, if it differs significantly from its baseline.
    mark: str = ""
    #: Whether Markdown, LaTeX and HTML show it in bold, as the best of its column.
    is_best: bool = False


Cell = str | int | float | Estimate | None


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

    def texts(self) -> list[list[str]]:
        return [[" ".join(filter(None, self._parts(cell))) for cell in row] for row in self.rows]

    def flattened(self) -> dict[str, list[str | int | float | None]]:
        """The values by column. Intervals and p-values get columns of their own."""
        flat: dict[str, list[str | int | float | None]] = {}
        for column, name in enumerate(self.columns):
            cells = [row[column] for row in self.rows]
            flat[name] = [cell.value if isinstance(cell, Estimate) else cell for cell in cells]
            for suffix in ("low", "high", "p"):
                values = [_uncertainty(cell).get(suffix) for cell in cells]
                if any(value is not None for value in values):
                    flat[f"{name} {suffix}"] = list(values)
        return flat

    def plain(self) -> str:
        """Aligned columns, under the title and above the note."""
        grid = [list(map(one_line, self.columns)), *self.texts()]
        for column in range(len(self.columns)):
            width = max(len(row[column]) for row in grid)
            for row in grid:
                row[column] = row[column].ljust(width)
        lines = [self.title, *("  ".join(row).rstrip() for row in grid), self.note]
        return "".join(f"{one_line(line)}\n" for line in lines if line)

    def tab_separated(self) -> str:
        """For `sort` and `cut`, so whole numbers have no separators."""
        rows = [[str(cell) if isinstance(cell, int) else cell for cell in row] for row in self.rows]
        grid = list(map(one_line, self.columns)), *replace(self, rows=rows).texts()
        return "".join("\t".join(row) + "\n" for row in grid)

    def csv(self) -> str:
        flat = self.flattened()
        stream = io.StringIO()
        writer = csv_writer(stream)
        writer.writerow(flat)
        for row in zip(*flat.values(), strict=True):
            writer.writerow(
                float(f"{cell:.6g}") if isinstance(cell, float) else cell for cell in row
            )
        return stream.getvalue()

    def markdown(self) -> str:
        """The table and its note, without its title."""

        def shown(cell: Cell) -> str:
            text, mark, interval = map(_markdown, self._parts(cell))
            if _is_best(cell):
                text = f"**{text}**"
            return " ".join(filter(None, (text, mark, interval)))

        headings = map(_markdown, self.columns)
        rule = ["---:" if self.is_numeric(at) else "---" for at in range(len(self.columns))]
        lines = headings, rule, *(map(shown, row) for row in self.rows)
        grid = "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
        return f"{grid}\n{_markdown(self.note)}\n" if self.note else grid

    def latex(self) -> str:
        def line(cells: Sequence[str]) -> str:
            return " & ".join(cells) + r" \\"

        def shown(cell: Cell) -> str:
            text, mark, interval = map(_latex, self._parts(cell))
            if _is_best(cell):
                text = rf"\textbf{{{text}}}"
            if interval:
                return rf"{text}{mark} {{\scriptsize {interval}}}"
            return rf"{text}\rlap{{{mark}}}" if mark else text

        layout = "".join("r" if self.is_numeric(at) else "l" for at in range(len(self.columns)))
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
        return "\n".join(lines) + "\n"

    def html(self) -> str:
        """The `table` element alone. One that a narrow screen must rearrange is marked."""
        is_prose = any(len(text) > _LONG_TEXT for row in self.texts() for text in row[1:])
        layout = "prose" if is_prose else "wide" if len(self.columns) > _MANY_COLUMNS else None
        styles = [
            ' class="number"' if self.is_numeric(at) else "" for at in range(len(self.columns))
        ]

        def heading(name: str, style: str) -> str:
            return f"<th{style}>{escape(one_line(name))}</th>"

        def shown(cell: Cell, style: str, column: str) -> str:
            text, mark, interval = map(escape, self._parts(cell))
            if _is_best(cell):
                text = f"<strong>{text}</strong>"
            if mark:
                verdict = "better" if mark == BETTER else "worse"
                text += f'<i class="{verdict}" title="significantly {verdict}">{mark}</i>'
            if interval:
                text += f" <small>{interval}</small>"
            if layout:
                style += f' data-column="{escape(one_line(column))}"'
            return f"<td{style}>{text}</td>"

        head = "".join(map(heading, self.columns, styles))
        cells = ("".join(map(shown, row, styles, self.columns)) for row in self.rows)
        rows = "".join(f"<tr>{row}</tr>\n" for row in cells)
        start = f'<table class="{layout}">' if layout else "<table>"
        return f"{start}<thead><tr>{head}</tr></thead>\n{rows}</table>"

    def _parts(self, cell: Cell) -> tuple[str, str, str]:
        """A cell's text, mark and interval."""
        if isinstance(cell, Estimate):
            interval = ", ".join(map(self._rounded, cell.interval or ()))
            return self._rounded(cell.value), cell.mark, f"[{interval}]" if interval else ""
        if isinstance(cell, float):
            return self._rounded(cell), "", ""
        if isinstance(cell, Integral):
            return f"{cell:,}", "", ""
        return "" if cell is None else one_line(str(cell)), "", ""

    def _rounded(self, value: float) -> str:
        return f"{value:z.{self.digits}f}".replace("-", "−")


def number(cell: Cell) -> float:
    """NaN for a cell that holds none."""
    if isinstance(cell, Estimate):
        return cell.value
    return float(cell) if isinstance(cell, int | float) else float("nan")


def one_line(text: str) -> str:
    """Without the characters that SVG, LaTeX or UTF-8 cannot hold."""
    return _CONTROL.sub(" ", text)


def _is_best(cell: Cell) -> bool:
    return isinstance(cell, Estimate) and cell.is_best


def _uncertainty(cell: Cell) -> dict[str, float | None]:
    if not isinstance(cell, Estimate):
        return {}
    low, high = cell.interval or (None, None)
    return {"low": low, "high": high, "p": cell.p_value}


def _markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", one_line(text))


def _latex(text: str) -> str:
    return one_line(text).translate(_LATEX)
