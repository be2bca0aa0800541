import csv
import io
import re
from html import unescape

from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from mltc_toolkit.runs.reports.tables import BETTER, Estimate, Table, one_line


def holding(cell):
    return Table("t", "T", ["a", "b"], [[cell, 0.5]])


@given(st.text())
def test_any_text_is_one_latex_cell(text):
    row = holding(text).latex().split("\n")[8].removesuffix(r" & 0.500 \\")
    ours = r"\\text(backslash|asciitilde|asciicircum|less|greater|bar)\{\}|\\[#$%&_{}]|\{[\[*]\}"
    assert not re.search(r"[\\#$%&_{}~^]", re.sub(ours + r"|\$(-|\\[a-z]+)\$", "", row))


@given(st.text("\\`*_<>|&[]()!#~a;\n "))
@example("[a](b) <i>&amp; ![a][b] \\|")
def test_any_text_is_one_cell_of_markdown_and_of_html(text):
    table = holding(text)
    for page in (MarkdownIt("gfm-like", {"linkify": False}).render(table.markdown()), table.html()):
        first, second = re.findall(r"<td[^>]*>([^<]*)</td>", page)
        assert (unescape(first).strip(), second) == (one_line(text).strip(), "0.500")


def test_csv_gives_intervals_and_tests_their_own_columns_and_runs_no_formula():
    rows = [["=old", Estimate(0.25, (0.2, 0.3))], ["new", Estimate(0.5, (0.4, 0.6), 1e-9, BETTER)]]
    assert list(csv.reader(io.StringIO(Table("t", "T", ["run", "F1"], rows).csv()))) == [
        ["run", "F1", "F1 low", "F1 high", "F1 p"],
        ["'=old", "0.25", "0.2", "0.3", ""],
        ["new", "0.5", "0.4", "0.6", "1e-09"],
    ]


def test_a_wide_table_names_its_cells_for_narrow_screens():
    narrow = Table("", "", ["Run", "P@5"], [["a", 0.5]]).html()
    wide = Table("", "", ["Run", "P@5", "R@5", "MAP", '"F1"'], [["a", 0.5, 0.4, 0.3, 0.2]]).html()
    assert "data-column" not in narrow
    assert 'class="wide"' in wide and 'data-column="&quot;F1&quot;">0.200<' in wide
