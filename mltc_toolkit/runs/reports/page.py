"""A report: one HTML page that needs no other file."""

from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from importlib.resources import files

from mltc_toolkit import __version__
from mltc_toolkit.runs.reports.plots import Plot
from mltc_toolkit.runs.reports.tables import Table, one_line

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


#: A string is a paragraph.
Item = str | Table | Plot


@dataclass(frozen=True)
class Section:
    title: str
    items: Sequence[Item]


@dataclass(frozen=True)
class Report:
    title: str
    summary: str
    #: Counts that describe the corpus, by name.
    facts: Mapping[str, int]
    sections: Sequence[Section]

    def tables(self) -> dict[str, Table]:
        """Those behind the plots too, by name."""
        items = (item for section in self.sections for item in section.items)
        tables = (item.table if isinstance(item, Plot) else item for item in items)
        return {table.name: table for table in tables if isinstance(table, Table)}

    def plots(self) -> list[Plot]:
        items = (item for section in self.sections for item in section.items)
        return [item for item in items if isinstance(item, Plot)]

    def html(self) -> str:
        return "".join(f"{line}\n" for line in self._lines())

    def _lines(self) -> Iterator[str]:
        yield '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">'
        yield f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        yield '<meta name="viewport" content="width=device-width, initial-scale=1">'
        yield _element("title", self.title)
        yield f"<style>\n{files(__package__).joinpath('page.css').read_text('utf-8')}</style>"
        yield f"<header>{_element('h1', self.title)}{_element('p', self.summary)}<dl>"
        for name, count in self.facts.items():
            yield f"<div>{_element('dt', name)}<dd>{count:,}</dd></div>"
        yield "</dl></header>\n<nav>"
        for place, section in enumerate(self.sections, 1):
            yield _element("a", section.title, f' href="#section-{place}"')
        yield "</nav>\n<main>"
        for place, section in enumerate(self.sections, 1):
            yield f'<section id="section-{place}">{_element("h2", section.title)}'
            for item in section.items:
                if isinstance(item, str):
                    yield _element("p", item)
                elif isinstance(item, Table):
                    yield _figure(item, _grid(item))
                else:
                    yield _figure(item.table, _picture(item))
            yield "</section>"
        yield f"</main>\n<footer>Made by mltc-toolkit {__version__}.</footer>\n</html>"


def _element(tag: str, text: str, attributes: str = "") -> str:
    return f"<{tag}{attributes}>{escape(one_line(text))}</{tag}>"


def _figure(table: Table, body: str) -> str:
    caption = _element("strong", table.title) + _element("span", table.note)
    return f"<figure><figcaption>{caption}</figcaption>{body}</figure>"


def _picture(plot: Plot) -> str:
    source = f"data:image/svg+xml;base64,{b64encode(plot.image('svg')).decode()}"
    image = f'<img src="{source}" alt="{escape(one_line(plot.table.title))}">'
    return f"{image}<details><summary>The numbers</summary>{_grid(plot.table)}</details>"


def _grid(table: Table) -> str:
    return f'<div class="scroll" tabindex="0">{table.html()}</div>'
