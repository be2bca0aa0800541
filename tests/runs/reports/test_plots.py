from matplotlib.figure import Figure

from mltc_toolkit.runs.reports.plots import Lines
from mltc_toolkit.runs.reports.tables import Table


def test_each_line_draws_the_column_of_its_name():
    rows = [[10, 0.1, 0.5, 7], [20, 0.2, 0.6, 8]]
    table = Table("curve", "", ["Documents", "F1", "Recall", "Seconds"], rows)
    figure = Figure()
    Lines(table, "Score", ["Recall", "F1"]).draw(figure)
    assert [list(line.get_ydata()) for line in figure.axes[0].lines] == [[0.5, 0.6], [0.1, 0.2]]
