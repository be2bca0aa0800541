"""The quick way through the toolkit's own JSON Lines gives what the general way gives."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mltc_toolkit.core.errors import InputError, MltcError
from mltc_toolkit.formats.documents.mapping import DocumentMapping

words = st.sampled_from(["", "a", " b ", "e\u0301", "a  b", "#1", "N/A", "x||y"])
fields = {
    "id": words,
    "title": words,
    "rejected": st.lists(words, max_size=2),
    "date": st.sampled_from(["", "2004", "2004-05-01", "2004-02-30", "May 2004"]),
    "language": st.sampled_from(["", "de", "ger", "Python"]),
    "type": words | st.lists(words, max_size=2),
    "metadata": st.dictionaries(st.sampled_from(["type", "by", "year", "label"]), words),
}
records = st.fixed_dictionaries(
    {"text": words, "labels": st.lists(words, max_size=3)}, optional=fields
)


def outcome(files, content):
    try:
        return files.documents("a.json", content)
    except MltcError as error:
        return str(error)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(st.lists(records, min_size=1, max_size=3))
def test_lines_and_an_array_agree(files, given):
    lines = "\n".join(map(json.dumps, given))
    assert outcome(files, lines) == outcome(files, json.dumps(given))


def test_own_records_need_no_mapping(files, monkeypatch):
    monkeypatch.delattr(DocumentMapping, "_document")
    record = {"id": "a", "text": "b", "labels": ["c"], "date": "2004", "type": "Book"}
    assert files.documents("-", json.dumps(record))[0].metadata == {"type": "Book"}


def test_the_general_way_takes_over_at_the_right_line(files):
    start = '{"text": "é", "labels": ["a"]}\r\n' * 9000 + '{"text": "b", "labels": "c;d"}\n'
    found = files.documents("-", start)
    assert len(found) == 9001 and found[-1].labels == ("c", "d")
    with pytest.raises(InputError, match="line 9002: not valid JSON"):
        files.documents("-", start + '{"text": \n')
