"""How things are shown: tables in a notebook, counts, and the summaries of components."""

import inspect
from collections.abc import Iterable, Sequence
from html import escape

#: The rows that a display shows.
ROWS = 10
#: These classes keep MathJax, in versions 2 and 3, from reading a `$` in an id as a formula.
_NO_MATHS = "tex2jax_ignore mathjax_ignore"


def html_table(caption: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Every cell is shown as text. Floats get four significant digits."""

    def line(tag: str, cells: Sequence[object]) -> str:
        return "<tr>" + "".join(_cell(tag, cell) for cell in cells) + "</tr>"

    body = "".join(line("td", row) for row in rows)
    return (
        f'<div class="{_NO_MATHS}" style="overflow-x: auto"><p>{escape(caption)}</p>'
        f"<table><thead>{line('th', columns)}</thead><tbody>{body}</tbody></table></div>"
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def summary_of(documented: object) -> str:
    """The first line of a docstring."""
    return inspect.cleandoc(documented.__doc__ or "").partition("\n")[0]


def _cell(tag: str, value: object) -> str:
    text = f"{value:.4g}" if isinstance(value, float) else escape(str(value))
    side = "left" if isinstance(value, str) else "right"
    return f'<{tag} style="text-align: {side}">{text}</{tag}>'
