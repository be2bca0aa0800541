import pytest
from hypothesis import given
from hypothesis import strategies as st

from mltc_toolkit import Concept, MltcError, Thesaurus
from mltc_toolkit.core.run import Run
from mltc_toolkit.runs.postprocess.fixed import Top
from mltc_toolkit.runs.postprocess.policy import Policy

THESAURUS = Thesaurus.from_concepts(
    [
        Concept(id="u:/transport", label="Getting about", schemes=("u:/topics",)),
        Concept(id="u:/roads", parents=("u:/transport",), schemes=("u:/topics",)),
        Concept(id="u:/bridges", parents=("u:/roads",), collections=("u:/built",)),
        Concept(id="u:/ports", collections=("u:/built",)),
        Concept(id="u:/ferries", parents=("u:/ports", "u:/transport")),
        Concept(id="u:/oslo", types=("u:/meta#Place",)),
    ]
)
RANKED = ["transport", "roads", "oslo", "ports", "unknown", "bridges", "ferries"]


def chosen(k=9, **rules):
    ranking = Run.from_dict({"d": {label: -rank for rank, label in enumerate(RANKED)}, "e": {}})
    return " ".join(Policy(**rules).apply(ranking, THESAURUS, Top(k).apply).ranking(0))


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ({"exclude": "getting about"}, "oslo ports unknown"),
        ({"only": ["<u:/roads>", "Place"]}, "roads oslo bridges"),
        ({"only": "u:/topics"}, "transport roads"),
        ({"only": "built"}, "ports bridges"),
        ({"only": "transport", "exclude": "ports"}, "transport roads bridges"),
        ({"most_specific": True}, "oslo unknown bridges ferries"),
        ({"most_specific": True, "k": 4}, "roads oslo ports"),
        ({"most_specific": True, "max": 2}, "oslo unknown"),
        ({"exclude": "transport", "k": 2}, "oslo ports"),
    ],
)
def test_the_set_is_decided_among_the_allowed_labels(rules, expected):
    assert chosen(**rules) == expected


def test_a_file_lists_concepts_and_a_wrong_line_is_named(tmp_path):
    listing = tmp_path / "list.txt"
    listing.write_text("\ufeff# Places\r\n<u:/oslo>\tOslo\r\n\r\nports\r\n", "utf-8")
    assert chosen(only=f"@{listing}") == "oslo ports ferries"
    listing.write_text("ports\nprots\n")
    with pytest.raises(MltcError, match=r"list.txt, line 2: 'prots' is no concept.*u:/built"):
        chosen(only=f"@{listing}")


def test_rules_that_cannot_be_meant_are_refused():
    with pytest.raises(MltcError, match="leave no label"):
        chosen(only="roads", exclude="transport")
    with pytest.raises(MltcError, match="at least 1"):
        Policy(max=0)
    with pytest.raises(MltcError, match="broader concepts"):
        Policy(most_specific=True).rules(Thesaurus.from_concepts([Concept(id="a")]))


@given(
    st.sets(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=7, max_size=9),
    st.lists(st.sets(st.integers(0, 5)), min_size=1, max_size=4),
)
def test_most_specific_agrees_with_brute_force_even_in_loops(links, sets):
    thesaurus = Thesaurus.from_concepts(
        Concept(id=str(own), parents=tuple(str(up) for down, up in links if down == own))
        for own in range(6)
    )
    above = set(links)
    for _ in range(3):
        above |= {(low, top) for low, mid in above for other, top in above if mid == other}
    run = Run.from_dict({str(row): dict.fromkeys(map(str, own), 1) for row, own in enumerate(sets)})
    kept = Policy(most_specific=True).rules(thesaurus).trim(run, thesaurus)
    for row, own in enumerate(sets):
        displaced = {b for a in own for b in own if (a, b) in above and (b, a) not in above}
        assert set(map(int, kept.ranking(row))) == own - displaced
