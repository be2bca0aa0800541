import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mltc_toolkit.core.errors import InputError
from mltc_toolkit.core.run import Run
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.runs.trec import read_qrels, read_run, run_lines, write_qrels, write_run


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "input").write_bytes(text.encode())
        return InputFile(tmp_path / "input")

    return write


def test_ties_go_to_the_larger_id_as_a_string_whatever_the_rank_field_says(file):
    run = read_run(file("d1 Q0 10 1 0.5 r\nd1 Q0 9 2 0.5 r"))
    assert run_lines(run, "t") == "d1 Q0 9 1 0.5 t\nd1 Q0 10 2 0.5 t\n"


def test_tabs_crlf_blank_lines_comments_and_a_byte_order_mark(file):
    text = "\ufeff# a comment\r\nd1\tQ0\tv#a  1\t-0.2\tr\r\n\r\n d1 Q0 b\u00a0c 2 -3e0 r \r\n"
    assert list(read_run(file(text)).ranking(0).items()) == [("v#a", -0.2), ("b\u00a0c", -3.0)]


def test_a_documents_lines_need_not_be_together(file):
    run = read_run(file("b Q0 x 1 1 r\na Q0 x 1 2 r\nb Q0 y 2 3 r"))
    assert list(run.to_dict().items()) == [("b", {"y": 3, "x": 1}), ("a", {"x": 2})]


def test_identical_judgements_merge(file):
    gold = read_qrels(file("d 0 a 2\nd 0 b 0\nd 1 a 2\nd 0 c -1"))
    assert gold.to_dict() == {"d": {"a": 2, "b": 0, "c": -1}}


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_run, "d Q0 a 1 0.9 r\n\nd Q0 a 2 0.9 r", "line 3: .*'a' on line 1"),
        (read_run, "d Q0 state aid 1 0.9 r", "line 1: .*6 fields.* has 7.*%20"),
        (read_run, "d 0 a 1", "line 1: .*6 fields.* has 4"),
        (read_run, "d Q0 a 1 nan r", "line 1: the score 'nan'"),
        (read_run, "d Q0 a 1 -inf r", "line 1: the score '-inf'"),
        (read_run, "d Q0 a 1 0,9 r", "line 1: the score '0,9'"),
        (read_run, "d Q0 a 1 1_0 r", "line 1: the score '1_0'"),
        (read_run, "# nothing\n", "empty"),
        (read_qrels, "d 0 a 1\nd 0 a 0", "line 2: .*line 1, with another grade"),
        (read_qrels, "d 0 a 0.5", "line 1: the grade '0.5' is not a whole number"),
        (read_qrels, "d Q0 a 1 0.9 r", "line 1: .*4 fields.* has 6"),
    ],
)
def test_faults_name_their_line(file, read, text, message):
    with pytest.raises(InputError, match=message):
        read(file(text))


def test_qrels_are_written_with_whole_grades_and_safe_ids(tmp_path):
    write_qrels(Run.from_dict({"#1": {"state aid": 2, "b": 1}}), tmp_path / "gold.gz")
    written = gzip.decompress((tmp_path / "gold.gz").read_bytes())
    assert written == b"%231 0 state%20aid 2\n%231 0 b 1\n"


ids = st.text("ab #\t\n\u00a0é", min_size=1, max_size=3)
scores = st.floats(allow_nan=False, allow_infinity=False)


@given(st.dictionaries(ids, st.dictionaries(ids, scores, min_size=1), min_size=1))
def test_any_ids_and_scores_survive_a_round_trip(tmp_path_factory, rankings):
    path, run = tmp_path_factory.getbasetemp() / "round-trip.trec", Run.from_dict(rankings)
    write_run(run, path)
    read = read_run(InputFile(path))
    assert run_lines(read) == run_lines(run)
    if "%" not in repr(rankings):  # `a%20b` and `a b` are written alike
        assert read.to_dict() == rankings
