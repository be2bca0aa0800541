"""A study's report: one HTML page that needs no other file, beside its tables and plots."""

from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from importlib.resources import files

from mltc_toolkit import __version__
from mltc_toolkit.experiments.folder import StudyFolder
from mltc_toolkit.experiments.plots import Plot
from mltc_toolkit.experiments.tables import BETTER, Cell, Table, mark, one_line
from mltc_toolkit.files.output import open_binary_output, open_output

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


@dataclass(frozen=True)
class Section:
    title: str
    #: A string is a paragraph.
    items: Sequence[str | Table | Plot]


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

    def write(self, folder: StudyFolder) -> None:
        for name, table in self.tables().items():
            with open_output(folder.output(f"tables/{name}.csv")) as stream:
                table.write_csv(stream)
            with open_output(folder.output(f"tables/{name}.tex")) as stream:
                table.write_latex(stream)
        images = {}
        for plot in (item for s in self.sections for item in s.items if isinstance(item, Plot)):
            images[name := plot.table.name] = plot.images()
            for extension, image in images[name].items():
                with open_binary_output(folder.output(f"plots/{name}.{extension}")) as binary:
                    binary.write(image)
        with open_output(folder.output("report.html")) as stream:
            stream.writelines(f"{line}\n" for line in self._page(images))

    def _page(self, images: Mapping[str, Mapping[str, bytes]]) -> Iterator[str]:
        yield '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">'
        yield f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        yield '<meta name="viewport" content="width=device-width, initial-scale=1">'
        yield _element("title", self.title)
        yield f"<style>\n{files(__package__).joinpath('report.css').read_text('utf-8')}</style>"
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
                    yield _figure(item.table, _picture(item.table, images[item.table.name]["svg"]))
            yield "</section>"
        yield f"</main>\n<footer>Made by mltc-toolkit {__version__}.</footer>\n</html>"


def _element(tag: str, text: str, attributes: str = "") -> str:
    return f"<{tag}{attributes}>{escape(one_line(text))}</{tag}>"


def _figure(table: Table, body: str) -> str:
    caption = _element("strong", table.title) + _element("span", table.note)
    return f"<figure><figcaption>{caption}</figcaption>{body}</figure>"


def _picture(table: Table, svg: bytes) -> str:
    source = f"data:image/svg+xml;base64,{b64encode(svg).decode()}"
    image = f'<img src="{source}" alt="{escape(table.title)}">'
    return f"{image}<details><summary>The numbers</summary>{_grid(table)}</details>"


def _grid(table: Table) -> str:
    kinds = [' class="number"' * table.is_numeric(column) for column in range(len(table.columns))]

    def shown(cell: Cell, kind: str) -> str:
        sign, verdict = mark(cell), "better" if mark(cell) == BETTER else "worse"
        tested = f'<i class="{verdict}" title="significantly {verdict}">{sign}</i>' * bool(sign)
        return f"<td{kind}>{escape(table.text(cell))}{tested}</td>"

    head = "".join(_element("th", *pair) for pair in zip(table.columns, kinds, strict=True))
    rows = "".join(f"<tr>{''.join(map(shown, row, kinds))}</tr>\n" for row in table.rows)
    return f'<div class="scroll"><table><thead><tr>{head}</tr></thead>\n{rows}</table></div>'
