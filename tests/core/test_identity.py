from dataclasses import replace

import pytest

from mltc_toolkit import Document
from mltc_toolkit.core.corpus import Numbered
from mltc_toolkit.core.identity import same_document, superseded

FARES = "Ferry fares to the islands will rise in May, the harbour board said on Monday."
RECORD = Document(id="7", title="Fares", text=FARES)
LONG_TITLE = "A history of the island ferries"


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (RECORD, replace(RECORD, text=FARES.replace("May", "June")), True),
        (RECORD, replace(RECORD, id="7~12", title="Ferry fares"), True),
        (Document(id="7", title="Ferry fares"), replace(RECORD, title="Ferry fares"), True),
        (replace(RECORD, title=LONG_TITLE), Document(id="7", title=LONG_TITLE, text="New."), True),
        (RECORD, replace(RECORD, text="The school on the hill closes in May."), False),
        (RECORD, replace(RECORD, id="8"), False),
        (RECORD, Document(id="7"), False),
        (Document(id="A", text="Annual report"), Document(id="B", text="Annual report"), False),
        (RECORD, replace(RECORD, id=""), True),
        (replace(RECORD, id=Numbered(1)), replace(RECORD, id=Numbered(1), date="2020"), False),
    ],
)
def test_when_two_records_are_one_document(first, second, expected):
    assert same_document(first, second) == same_document(second, first) == expected


@pytest.mark.parametrize(
    ("later", "labels", "rejected"),
    [
        (Document(labels=("c",)), ("c",), ()),
        (Document(), ("a", "b"), ("x",)),
        (Document(none_applies=True), (), ()),
        (Document(rejected=("a",)), ("b",), ("x", "a")),
        (Document(labels=("x",), rejected=("b",), unfinished=True), ("a", "x"), ("b",)),
    ],
)
def test_only_a_complete_record_takes_away_labels_that_it_does_not_reject(later, labels, rejected):
    merged = superseded(Document(labels=("a", "b"), rejected=("x",)), later)
    assert (merged.labels, merged.rejected, merged.unfinished) == (labels, rejected, False)
