from hypothesis import given
from hypothesis import strategies as st

from mltc_toolkit.text.passages import passages


def test_passages_end_with_sentences():
    text = "Ferries sail in May. Fares rise. The harbour is closed!\nTrains run all year round."
    assert passages(text, 20) == [
        "Ferries sail in May. Fares rise.",
        "The harbour is closed!",
        "Trains run all year round.",
    ]


@given(st.text("ab .\n。", max_size=400), st.integers(1, 30))
def test_nothing_is_lost_and_no_passage_is_endless(text, length):
    found = passages(text, length)
    assert "".join("".join(found).split()) == "".join(text.split())
    assert max(map(len, found)) <= 7 * length
