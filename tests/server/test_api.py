import json
import socket
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest
from annif_client import AnnifClient

TOPICS = "http://example.org/topics/"
FORM = {"content-type": "application/x-www-form-urlencoded"}
JSON = {"content-type": "application/json"}
SUGGEST, BATCH = "projects/news/suggest", "projects/news/suggest-batch"


@pytest.fixture
def predict(cli, models, examples):
    def labels(*flags):
        out = cli("predict", models / "news", examples / "new-documents.jsonl", *flags).out
        return [json.loads(line)["labels"] for line in out.splitlines()]

    return labels


def as_results(labels):
    return [
        {"uri": TOPICS + one["id"], "label": one["name"], "notation": None, "score": one["score"]}
        for one in labels
    ]


def as_form(document):
    metadata = {"metadata_title": document["title"], "metadata_date": document["date"]}
    return {"text": document["text"], "metadata_shelf": "B12", **metadata}


def as_sent(document):
    metadata = {"title": document["title"], "date": document["date"]}
    return {"text": document["text"], "document_id": document["id"], "metadata": metadata}


def check_problem(response, status, detail):
    assert response.status_code == status
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json().keys() == {"type", "title", "status", "detail"}
    assert response.json()["status"] == status
    assert detail in response.json()["detail"]


def test_annif_client_lists_projects_and_gets_suggestions(url, new_documents, predict):
    annif = AnnifClient(api_base=f"{url}v1/")
    assert annif.api_info.keys() == {"title", "version"}
    assert [project["project_id"] for project in annif.projects] == ["news", "odd"]
    project = annif.get_project("news")
    assert datetime.fromisoformat(project.pop("modification_time")).tzinfo
    assert project == {
        "project_id": "news",
        "name": "news",
        "language": "en",
        "backend": {"backend_id": "stack"},
        "vocab": {"vocab_id": "news", "languages": ["en"], "size": 58, "loaded": True},
        "vocab_language": "en",
        "is_trained": True,
    }
    results = annif.suggest("news", new_documents[1]["text"])
    assert len(results) == 10
    assert results[0]["uri"] == TOPICS + "ferries"
    assert annif.suggest("news", new_documents[1]["text"], limit=2) == results[:2]
    assert annif.suggest("news", new_documents[1]["text"], 9, results[2]["score"]) == results[:3]
    batch = annif.suggest_batch("news", list(map(as_sent, new_documents)), limit=4)
    assert [found["document_id"] for found in batch] == [d["id"] for d in new_documents]
    assert [found["results"] for found in batch] == list(map(as_results, predict("--top", 4)))
    with pytest.raises(ValueError, match="Project 'nope' not found"):
        annif.suggest("nope", "text")


def test_vocabs(api):
    vocabs = api.get("vocabs").json()["vocabs"]
    assert vocabs[1] == {"vocab_id": "odd", "languages": ["fi", "sv"], "size": 4, "loaded": True}


def test_clients_at_once_get_the_answers_of_predict(api, new_documents, predict):
    with ThreadPoolExecutor(16) as pool:
        found = pool.map(lambda d: api.post(SUGGEST, data=as_form(d)).json(), new_documents * 8)
    assert [one["results"] for one in found] == list(map(as_results, predict("--top", 10))) * 8


def test_a_batch_may_repeat_or_omit_ids_and_hold_blank_texts(api):
    sent = [{"text": text, "document_id": "a"} for text in ("ferry", " ", "bridge")]
    found = api.post(BATCH, json={"documents": [*sent, {"text": "ferry"}]}).json()
    assert [one["document_id"] for one in found] == ["a", "a", "a", None]
    assert found[0]["results"] == found[3]["results"] != found[2]["results"]
    assert found[1]["results"] == []
    assert api.post(BATCH, json={"documents": []}).json() == []


@pytest.mark.parametrize("form", [{"text": ""}, {"text": "ferry", "limit": 0}])
def test_nothing_asked_gives_no_results(api, form):
    assert api.post(SUGGEST, data=form).json() == {"results": []}


@pytest.mark.parametrize("date", ["spring", "01/02/2024", "2024-13-45", "9" * 5000, "0000"])
def test_a_date_that_cannot_be_read_counts_as_none(api, date):
    undated = api.post(SUGGEST, data={"text": "ferry"}).json()
    assert api.post(SUGGEST, data={"text": "ferry", "metadata_date": date}).json() == undated


def test_a_limit_beyond_the_thesaurus(api):
    assert len(api.post(SUGGEST, data={"text": "ferry", "limit": 10**30}).json()["results"]) > 10


def test_unescaped_utf8_in_a_form_and_scores_that_are_not_probabilities(api):
    escaped = api.post("projects/odd/suggest", data={"text": "jää", "language": "fi"}).json()
    raw = api.post("projects/odd/suggest", content="text=jää".encode(), headers=FORM).json()
    assert raw == escaped
    assert (raw["results"][0]["uri"], raw["results"][0]["notation"]) == ("ice", "55.1")
    assert all(0 < result["score"] <= 1 for result in raw["results"])


@pytest.mark.parametrize("route", [BATCH, "projects/news/explain"])
def test_half_a_surrogate_pair_breaks_nothing(api, route):
    sent = {"text": "ferry \ud83d", "document_id": "\ud83d", "metadata": {"title": "\ud83d"}}
    body = json.dumps({"documents": [sent]} if route == BATCH else sent)
    response = api.post(route, content=body, headers=JSON)
    assert response.status_code == 200
    assert TOPICS + "ferries" in response.text


@pytest.mark.parametrize(
    ("route", "request_", "status", "detail"),
    [
        (SUGGEST, {"data": {"limit": 3}}, 400, "text: Field required"),
        (SUGGEST, {"data": {"text": "a", "limit": -1}}, 400, "limit"),
        (SUGGEST, {"data": {"text": "a", "threshold": 1.5}}, 400, "threshold"),
        (SUGGEST, {"data": {"text": "a", "threshold": "nan"}}, 400, "threshold"),
        (SUGGEST, {"data": {"text": "a", "language": "sv"}}, 400, "'en', not 'sv'"),
        (SUGGEST, {"content": b"text=j%E4%E4", "headers": FORM}, 400, "UTF-8"),
        (SUGGEST, {"json": {"text": "a"}}, 415, "x-www-form-urlencoded"),
        (BATCH, {"data": {"text": "a"}}, 415, "application/json"),
        (BATCH, {"content": b"{", "headers": JSON}, 400, "JSON"),
        (BATCH, {"content": b"[" * 100_000, "headers": JSON}, 400, "body"),
        (BATCH, {"json": {"documents": [{"text": "a"}] * 33}}, 400, "at most 32"),
        (BATCH, {"json": {"documents": [{"title": "a"}]}}, 400, "documents.0.text"),
        (BATCH, {"json": {"documents": [{"text": "a", "metadata": {"title": []}}]}}, 400, "one"),
        (BATCH + "?limit=x", {"json": {"documents": []}}, 400, "limit"),
        ("detect-language", {"json": {"text": "a", "languages": []}}, 400, "languages"),
        ("detect-language", {"json": {"text": "a", "languages": ["english"]}}, 400, "languages"),
        ("projects/nope/learn", {"json": []}, 404, "Project 'nope' not found"),
        ("projects", {}, 405, "Method Not Allowed"),
        ("nowhere", {}, 404, "Not Found"),
    ],
)
def test_errors_come_in_annifs_format(api, route, request_, status, detail):
    check_problem(api.post(route, **request_), status, detail)


@pytest.mark.parametrize(("route", "headers"), [(SUGGEST, FORM), (BATCH, JSON)])
def test_an_oversized_body_is_refused_whether_or_not_it_is_chunked(api, route, headers):
    chunks = [b"text=", *[b"ferry+" * 10_000] * 40]
    for content in (b"".join(chunks), iter(chunks)):
        check_problem(api.post(route, content=content, headers=headers), 413, "2 MB")


def test_an_abandoned_request_does_no_harm(api):
    """The `server` fixture also checks that the server logs no traceback."""
    head = f"POST /v1/{SUGGEST} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n"
    with socket.create_connection((api.base_url.host, api.base_url.port)) as connection:
        connection.sendall(f"{head}Content-Type: {FORM['content-type']}\r\n\r\ntext=".encode())
    assert api.post(SUGGEST, data={"text": "ferry"}).status_code == 200


def test_a_long_text_within_the_limit_is_taken(api):
    response = api.post(SUGGEST, data={"text": "ferry " * 250_000})
    assert response.json()["results"][0]["label"] == "Ferries"


def test_on_loopback_only_known_host_names_are_answered(api):
    for host in ("localhost:5000", "[::1]:5000", "LOCALHOST.", "127.0.0.1"):
        assert api.get("projects", headers={"host": host}).status_code == 200
    for host in ("other.example", "localhost.other.example", "127.0.0.1.other.example:5000"):
        check_problem(api.get("projects", headers={"host": host}), 400, "--allow-host")


def test_only_allowed_origins_may_read_answers(api):
    def allowed(origin):
        response = api.get("projects", headers={"origin": origin})
        return response.headers.get("access-control-allow-origin")

    assert allowed("https://catalogue.example") == "https://catalogue.example"
    assert allowed("https://other.example") is None


def test_every_response_has_the_content_security_policy(api, url):
    for path in ("", "v1/ui/", "v1/projects", "static/review.js", "nowhere"):
        policy = api.get(url + path).headers["content-security-policy"]
        assert policy.startswith("default-src 'none'")
        assert "unsafe" not in policy


def test_explain_gives_the_decided_set_and_the_reasons_of_predict(api, new_documents, predict):
    for document, labels in zip(new_documents, predict("--explain"), strict=True):
        answer = api.post("projects/news/explain?limit=0", json=as_sent(document)).json()
        assert (answer["document_id"], answer["probabilities"]) == (document["id"], True)
        assert [(r["id"], r["score"], r["explanation"]) for r in answer["results"]] == [
            (label["id"], label["score"], label["explanation"]) for label in labels
        ]
        for result in answer["results"]:
            assert result["decided"]
            assert result["uri"] == TOPICS + result["id"]
            marked = " ".join(
                document[field][start:end].lower()
                for field, spans in result["highlights"].items()
                for start, end in spans
            )
            assert all(word in marked for word in " ".join(result["explanation"]["words"]).split())


def test_a_document_without_an_id_is_named_by_its_content(api):
    def name(text):
        return api.post("projects/news/explain", json={"text": text}).json()["document_id"]

    assert name("ferry") == name("ferry\n") != name("ferries")
    assert name("").startswith("review-")


def test_a_label_comes_with_its_definition(api):
    [found] = api.get("projects/odd/labels", params={"query": "leipä"}).json()["results"]
    assert found["definition"] == "Uunissa paistettu"


def test_search_gives_the_path_and_what_matched(api):
    [found] = api.get("projects/news/labels", params={"query": "Traffic calm"}).json()["results"]
    assert (found["id"], found["matched"]) == ("road-safety", "traffic calming")
    assert found["path"] == ["Transport", "Roads"]


def test_labels_and_search_come_in_the_language_asked_for(api):
    def names(**form):
        found = api.post("projects/odd/suggest", data={"text": "metsä kuusi", **form}).json()
        return {result["uri"]: result["label"] for result in found["results"]}

    assert (names()["tree"], names(language="sv")["tree"]) == ("Metsä", "Skog")
    explained = api.post("projects/odd/explain?language=sv-FI", json={"text": "metsä"}).json()
    best = explained["results"][0]
    assert (best["label"], best["synonyms"], best["path"]) == ("Skog", ["granskog"], ["Natur"])
    for query, name in [("skogar", "Skog"), ("metsä", "Skog"), ("leipä", "Leipä")]:
        found = api.get("projects/odd/labels", params={"query": query, "language": "sv"}).json()
        assert [result["label"] for result in found["results"]] == [name]


def test_annif_client_detects_a_language(url):
    detect = AnnifClient(api_base=f"{url}v1/").detect_language
    finnish = "Lautta tekee kesällä kaksi ylimääräistä vuoroa päivässä."
    results = detect(finnish, ["en", "fi"])["results"]
    assert results[0]["language"] == "fi"
    assert {result["language"] for result in results} == {"en", "fi", None}
    assert sum(result["score"] for result in results) == pytest.approx(1, abs=0.01)
    for text in (finnish, ""):
        assert detect(text, ["en", "de"])["results"][0]["language"] is None


@pytest.mark.parametrize("path", ["", "v1/", "v1/projects/news", "v1/ui/", "health"])
def test_head_is_answered_like_get(api, url, path):
    head, get = api.head(url + path), api.get(url + path)
    assert (head.status_code, head.content) == (200, b"")
    assert head.headers["content-length"] == get.headers["content-length"]


def test_a_large_text_gets_the_same_kind_of_answer_from_the_worker_process(api):
    text = "The ferry fare rises. " * 15_000
    results = api.post("projects/news/explain", json={"text": text}).json()["results"]
    [ferries] = [result for result in results if result["label"] == "Ferries"]
    marked = [text[start:end] for start, end in ferries["highlights"]["text"]]
    assert sum("ferry" in mark for mark in marked) == 15_000
    broken = b"text=j%E4" + b"+ferry" * 50_000
    check_problem(api.post(SUGGEST, content=broken, headers=FORM), 400, "UTF-8")
