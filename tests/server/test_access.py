"""Who is let in. The app runs in this process, so that a test can say where a request is from."""

from ipaddress import ip_network

import pytest
from fastapi.testclient import TestClient

from mltc_toolkit.core.settings import Settings
from mltc_toolkit.server.app import create_app
from mltc_toolkit.server.limits import Limits
from mltc_toolkit.server.reviews.access import Access
from mltc_toolkit.server.reviews.database import Database

TOKEN = "0123456789abcdef"
BATCHES = "/v1/projects/news/reviews/batches"


@pytest.fixture
def client(projects, tmp_path):
    def make(access, peer="127.0.0.1", reviews="reviews.sqlite", hosts=None, learns=True):
        app = create_app(
            projects,
            Database(tmp_path / reviews),
            settings=Settings(jobs=1),
            limits=Limits(request_bytes=10**6, upload_bytes=10**6, timeout=30),
            access=access,
            hosts=hosts,
            origins=["*"],
            learns=learns,
            logs=False,
        )
        return TestClient(app, "http://localhost:5000", client=(peer, 1))

    return make


def statuses_of_review_routes(client, headers):
    """Every route that reads or changes reviews, as the OpenAPI document lists them."""
    ids = {"project_id": "news", "batch": 1, "record": 1, "step": "hold"}
    routes = [
        (method, path.format(**ids))
        for path, methods in client.get("/v1/openapi.json").json()["paths"].items()
        for method in methods
        if "/reviews/" in path or path.endswith("/learn")
    ]
    assert len(routes) > 15
    return {client.request(*route, headers=headers).status_code for route in routes}


@pytest.mark.parametrize(
    ("access", "headers", "status"),
    [
        (Access(is_private=False), {}, 403),
        (Access(is_private=True), {"x-forwarded-for": "192.0.2.7"}, 403),
        (Access(is_private=True), {"sec-fetch-site": "cross-site"}, 403),
        (Access(is_private=True), {"sec-fetch-site": "same-site"}, 403),
        (Access(is_private=True), {"origin": "http://localhost:8000"}, 403),
        (Access(is_private=True), {"origin": "null"}, 403),
        (Access(is_private=True, token=TOKEN), {}, 401),
        (Access(is_private=False, token=TOKEN), {"authorization": f"Bearer {TOKEN}0"}, 401),
        (Access(is_private=True, user_header="X-User"), {"x-reviewer": "Ana"}, 403),
    ],
)
def test_no_review_route_lets_a_stranger_in_but_suggestions_work(client, access, headers, status):
    client = client(access)
    assert statuses_of_review_routes(client, headers) == {status}
    desk = client.get("/v1/reviews", headers=headers).json()
    assert desk["fault"]
    assert desk["needs_token"] == (status == 401)
    suggested = client.post("/v1/projects/news/suggest", data={"text": "ferry"}, headers=headers)
    assert suggested.json()["results"]


@pytest.mark.parametrize(
    ("access", "headers"),
    [
        (Access(is_private=True), {"origin": "http://localhost:5000"}),
        (Access(is_private=True), {"sec-fetch-site": "same-origin"}),
        (Access(is_private=False, token=TOKEN), {"authorization": f"Bearer {TOKEN}"}),
    ],
)
def test_the_page_itself_and_the_token_are_let_in(client, access, headers):
    assert client(access).get(BATCHES, headers=headers).json() == []


def test_only_those_who_may_review_see_training_documents(client):
    client = client(Access(is_private=False, token=TOKEN))

    def similar(**headers):
        sent = {"text": "The ferry fare rises."}
        answer = client.post("/v1/projects/news/explain", json=sent, headers=headers).json()
        return [found for label in answer["results"] for found in label["explanation"]["documents"]]

    assert similar(authorization=f"Bearer {TOKEN}")
    assert similar() == similar(authorization="Bearer wrong") == []


def test_a_users_name_is_believed_from_the_proxy_alone(client):
    access = Access(is_private=False, user_header="X-User", proxies=[ip_network("192.0.2.0/30")])
    headers = {"x-user": "Åsa".encode(), "x-reviewer": "Ben", "x-forwarded-for": "192.0.2.1"}
    for peer, status in [("127.0.0.1", 200), ("192.0.2.1", 200), ("192.0.2.9", 403)]:
        assert client(access, peer).get(BATCHES, headers=headers).status_code == status
    proxy = client(access)
    assert proxy.get(BATCHES, headers=[("x-user", "Ben"), ("x-user", "Ana")]).status_code == 403
    records = "/v1/projects/news/reviews/records"
    proxy.post(records, json={"text": "Ferry"}, headers=headers)
    assert (
        proxy.post(f"{records}/1/finish", headers=headers).json()["record"]["finished_by"] == "Åsa"
    )


def test_an_allowed_name_is_answered(client):
    client = client(Access(is_private=False), hosts={"labels.example"})
    for host, status in [("Labels.example:443", 200), ("other.example", 400)]:
        assert client.get("/v1/projects", headers={"host": host}).status_code == status


def test_learning_is_off_until_the_operator_turns_it_on(client):
    refusal = client(Access(is_private=True), learns=False).post("/v1/projects/news/learn", json=[])
    assert (refusal.status_code, refusal.json()["title"]) == (403, "Learning not allowed")


def test_where_nothing_can_be_written_suggestions_work_and_reviews_recover(client, tmp_path):
    (tmp_path / "data").write_text("a file where the folder should be")
    client = client(Access(is_private=True), reviews="data/reviews.sqlite")
    assert "Reviews cannot be kept in" in client.get("/v1/reviews").json()["fault"]
    assert client.get(BATCHES).status_code == 503
    assert client.get("/health").json()["reviews"] == "unavailable"
    assert client.post("/v1/projects/news/explain", json={"text": "ferry"}).json()["results"]
    (tmp_path / "data").unlink()
    assert client.get(BATCHES).json() == []
