import ast
import json

from mltc_toolkit.core.registry import registry


def run_cell(source, namespace):
    """As a notebook does: the value of the cell's last line is its result."""
    *statements, last = ast.parse(source).body
    exec(compile(ast.Module(statements, []), "cell", "exec"), namespace)
    return eval(compile(ast.Expression(last.value), "cell", "eval"), namespace)


def test_the_example_notebook_runs_and_shows_its_tables(examples, monkeypatch):
    monkeypatch.chdir(examples)
    cells = json.loads((examples / "stages.ipynb").read_text())["cells"]
    sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    namespace = {"__name__": "__main__"}
    try:
        results = [run_cell(source, namespace) for source in sources]
        run_cell(sources[1], namespace)  # a class may be defined again
    finally:
        registry.__init__()
    pages = [result._repr_html_() for result in results if hasattr(result, "_repr_html_")]
    assert len(pages) == 5 and all("<table" in page for page in pages)
    assert "name-in-opening" in pages[0] and "fused with svm" in pages[3]
    assert results[-1] > 0.4
