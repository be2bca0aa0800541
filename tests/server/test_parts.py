import asyncio
import socket
import sys
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mltc_toolkit import Classifier, Concept, Document, Policy, Suggestion, Thesaurus
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.server.guard import host_name
from mltc_toolkit.server.highlights import Highlighter
from mltc_toolkit.server.label_search import LabelSearch
from mltc_toolkit.server.limits import BodyLimits, Limits
from mltc_toolkit.server.project import Project, expected_f1, within_unit_range
from mltc_toolkit.text.analyzers import Plain, Snowball


@pytest.mark.parametrize(
    ("text", "words", "marked"),
    [
        ("Tide, tides; tidewater", ["tides"], ["Tide", "tides"]),
        ("state\naid, not state or aid", ["state aid"], ["state\naid"]),
        ("state aid rules", ["state aid", "aid rules", "aid"], ["state aid rules"]),
        ("🚢🚢 İzmir STRAẞE ferry", ["izmir", "straße", "ferry"], ["İzmir", "STRAẞE", "ferry"]),
        ("cafe\u0301 ﬁsh har\u00adbour", ["café", "fish"], ["cafe\u0301", "ﬁsh"]),
        ("a har\u00adbour’s wall", ["harbour"], ["har\u00adbour"]),
        ("ΟΔΟΣ και Москва", ["οδος", "москва"], ["ΟΔΟΣ", "Москва"]),
        ("हिन्दी भाषा", ["हिन्दी"], ["हिन्दी"]),
        ("我爱北京天安门。", ["北京", "天安", "安门"], ["北京天安门"]),
        ("𠮷野家でPythonとｶﾞｲﾄﾞ", ["python", "ガイ"], ["Python", "ｶﾞｲ"]),
        ("ภาษาไทยง่าย", ["ไทย"], ["ไทย"]),
        ("ferry", ["bus", ""], []),
        ("The U.K. fer\u00ad\nries", ["uk", "ferries"], ["U.K", "fer\u00ad\nries"]),
    ],
)
def test_highlights(text, words, marked):
    spans = Highlighter(text, Snowball.create(Settings())).spans(words)
    assert [text[start:end] for start, end in spans] == marked


PIECES = [*"aZİßﬁΣ\u00ad\u200b北京½™🚢 -_\n", "e\u0301", "ｶﾞ", "น้ำ"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_every_word_that_the_model_sees_can_be_marked(text):
    for rules in (1, 2):
        analyzer = Plain.create(Settings(options={"shared/analysis": {"word_rules": rules}}))
        highlighter = Highlighter(text, analyzer)
        for word in analyzer.words(text):
            assert highlighter.spans([word])


def test_search_ranks_whole_names_first_and_ignores_accents():
    thesaurus = Thesaurus.from_concepts(
        [
            Concept(id="urn:x/1", label="Transport"),
            Concept(id="urn:x/2", label="Free port", notation="4.2"),
            Concept(id="urn:x/3", label="Portugal"),
            Concept(id="urn:x/4", label="Harbour", synonyms=("Pört", "port area")),
            Concept(id="urn:x/5", label="Port", deprecated=True),
        ]
    )
    find = LabelSearch(thesaurus, "en", None).find
    assert find("PORT", 9) == [(3, "Pört"), (2, "Portugal"), (1, "Free port"), (0, "Transport")]
    assert find("port", 1) == [(3, "Pört")]
    assert find("port  free", 9) == [(1, "Free port")]
    assert find("4.2", 9) == [(1, "4.2")]
    assert find("urn:x/3", 9) == [(2, "Portugal")]
    assert find("urn:x/5", 9) == find(" ", 9) == find(".*", 9) == []


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("export refunds", ["export refund"]),
        ("refunds exported", ["export refund"]),
        ("ferries", ["ferry"]),
        ("fishery", ["fisheries"]),
        ("ferrite refunds", []),
    ],
)
def test_search_sees_through_inflection(query, names):
    all_names = ["export refund", "ferry", "ferrous metal", "fisheries", "export policy"]
    thesaurus = Thesaurus.from_concepts(Concept(id=name) for name in all_names)
    assert [form for _, form in LabelSearch(thesaurus, "en", None).find(query, 9)] == names


def test_the_policy_holds_for_suggestions_and_the_search(models):
    project = Project("news", models / "news", partial(Policy, exclude="transport", max=2))
    [labels] = project.suggest([Document(text="The ferry fare rises for visitors.")], 10)
    assert len(labels) == 2
    assert "ferries" not in [label.id for label in labels]
    assert project.search("en").find("ferries", 9) == []
    assert project.search("en").find("tourism", 9)


def test_certainty_is_the_f1_that_the_decided_set_can_expect():
    ranking = [Suggestion("a", "a", 0.9, True), Suggestion("b", "b", 0.3, False)]
    assert expected_f1(ranking) == pytest.approx(2 * 0.9 / (1 + 1.2))
    assert expected_f1(ranking[1:]) == expected_f1([]) == 0


@pytest.mark.parametrize(
    ("scores", "scaled"),
    [
        ([0.4, 0.1], [0.4, 0.1]),
        ([8, 2], [1, 0.25]),
        ([3, 0, -1], [1, 0.25, 0]),
        ([-2, -4, -6], [1, 0.5, 0]),
        ([], []),
    ],
)
def test_raw_scores_are_brought_between_0_and_1(scores, scaled):
    ranking = [Suggestion("a", "a", score, False) for score in scores]
    assert [label.score for label in within_unit_range(ranking)] == scaled


def test_an_announced_oversize_is_refused_before_any_of_the_body_is_read():
    sent = []

    async def send(message):
        sent.append(message)

    headers = [(b"host", b"any.example"), (b"content-length", b"11")]
    limited = BodyLimits(None, Limits(request_bytes=10, upload_bytes=10, timeout=1))
    asyncio.run(limited({"type": "http", "path": "/", "headers": headers}, None, send))
    assert sent[0]["status"] == 413


def test_a_label_set_model_serves_text_but_not_features(cli, tmp_path):
    labels = [["sea"], ["land"]] * 10
    Classifier("br", jobs=1).fit(["ferry port", "bus road"] * 10, labels).save(tmp_path / "text")
    [best, _] = Project("text", tmp_path / "text").explain(Document(text="A ferry"), 5).labels
    assert (best.id, best.explanation.words) == ("sea", ["ferry"])

    rows = [Document(id=str(n), features={f"f{n % 2}": 1.0}) for n in range(20)]
    Classifier("br", jobs=1).fit(rows, labels).save(tmp_path / "rows")
    assert "ready-made features" in cli("serve", "rows", "--port", 0, status=2).err


def test_a_port_in_use_gets_one_message(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        [message] = cli("serve", "model", "--port", port, status=2).err.splitlines()
    assert f"Port {port} on 127.0.0.1 is in use" in message


def test_mistakes_in_the_models(cli):
    assert "no such model" in cli("serve", "model", "--port", 0, status=2).err
    assert "both be the project 'm'" in cli("serve", "a/m", "b/m/", "--port", 0, status=2).err


def test_mistakes_in_the_flags_for_access(cli, tmp_path):
    (tmp_path / "token").write_text("short")
    serve = ("serve", "model", "--port", 0)
    assert "at least 16" in cli(*serve, "--token-file", "token", status=2).err
    assert "--proxy takes" in cli(*serve, "--proxy", "nginx", status=2).err


def test_a_missing_extra_gives_the_install_command(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "fastapi", None)
    assert "pip install 'mltc-toolkit[serve]'" in cli("serve", "model", "--port", 0, status=2).err


@pytest.mark.parametrize(
    ("given", "name"),
    [("Example.org.:80", "example.org"), ("[::1]:5000", "::1"), ("2001:db8::5", "2001:db8::5")],
)
def test_a_host_loses_its_port_and_nothing_else(given, name):
    assert host_name(given) == name
