"""What an operator relies on. Each test loads or stops only a server of its own making."""

import asyncio
import os
import re
import shutil
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from datetime import datetime
from types import SimpleNamespace

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from mltc_toolkit import Classifier, Document, Policy
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.server.limits import LARGE, BodyLimits, Limits
from mltc_toolkit.server.project import Project
from mltc_toolkit.server.reloading import Projects
from mltc_toolkit.server.workers import Lanes

SUGGEST, RECORDS = "projects/news/suggest", "projects/news/reviews/records"


def test_the_log_and_the_metrics_name_routes_and_hold_no_users_words(server, wait_until):
    def searches():
        text = server.api.get(server.url + "metrics").text
        assert "secret" not in text
        return sum(
            sample.value
            for family in text_string_to_metric_families(text)
            for sample in family.samples
            if sample.name == "mltc_requests_total"
            and sample.labels["route"] == "/v1/projects/odd/labels"
        )

    before = searches()
    server.api.post(SUGGEST, data={"text": "secret"})
    server.api.post(RECORDS, json={"text": "secret"}, headers={"x-reviewer": "secret"})
    server.api.get("projects/secret")
    server.api.get("secret")
    server.api.get("projects/odd/labels?query=secret")
    server.api.head(server.url + "health")
    assert searches() == before + 1
    wait_until(
        lambda: server.log.read_text().endswith("ms\n") and "HEAD /health" in server.log.read_text()
    )
    log = server.log.read_text()
    assert re.search(r"^\S+ 127.0.0.1 POST /v1/projects/news/suggest 200 \d+ms$", log, re.MULTILINE)
    assert "secret" not in log
    assert server.api.get(server.url + "health").json() == {
        "status": "ok",
        "projects": {"news": "ok", "odd": "ok"},
        "reviews": "ok",
    }


def test_stalled_connections_are_closed_and_hold_nobody_up(server):
    head = f"POST /v1/{SUGGEST} HTTP/1.1\r\nHost: localhost\r\n"
    form = "Content-Type: application/x-www-form-urlencoded\r\nContent-Length: 99\r\n\r\ntext="
    with ExitStack() as stack:
        stalled = []
        for start in ["", head, head + form] * 20:
            connection = stack.enter_context(
                socket.create_connection(("127.0.0.1", server.port), 60)
            )
            connection.sendall(start.encode())
            stalled.append(stack.enter_context(connection.makefile("rb")))
        assert server.api.post(SUGGEST, data={"text": "ferry"}).status_code == 200
        answers = [stream.read()[:12] for stream in stalled]  # `read` ends when the server closes
    assert answers == [b"", b"", b"HTTP/1.1 408"] * 20


def test_only_four_large_bodies_are_taken_in_at_once():
    taken, gate = [], asyncio.Event()

    async def app(scope, receive, send):
        taken.append(len((await receive())["body"]))
        await gate.wait()

    async def request(limited, size):
        async def receive():
            return {"body": bytes(size)}

        await limited({"type": "http", "path": "/", "headers": []}, receive, None)

    async def main():
        limited = BodyLimits(app, Limits(request_bytes=10**6, upload_bytes=10**6, timeout=30))
        requests = asyncio.gather(*(request(limited, size) for size in [LARGE + 1] * 6 + [9]))
        await asyncio.sleep(0.05)
        assert sorted(taken) == [9] + [LARGE + 1] * 4
        gate.set()
        await requests
        assert len(taken) == 7

    asyncio.run(main())


def test_requests_that_wait_are_batched_and_one_fault_fails_only_its_own():
    batches = []

    def suggest(documents, limit):
        batches.append([document.text for document in documents])
        if "bad" in batches[-1]:
            raise MltcError("bad")
        return [[(document.text, limit)] for document in documents]

    async def ask(*requests):
        workers, project = Lanes(1), SimpleNamespace(suggest=suggest, thesaurus=range(9))
        asked = (workers.suggest(project, [Document(text=text)], limit) for text, limit in requests)
        return await asyncio.gather(*asked, return_exceptions=True)

    requests = [("a", 3), ("b", 5), ("c", 3)]
    assert asyncio.run(ask(*requests)) == [[[request]] for request in requests]
    assert batches == [["a", "c"], ["b"]]
    good, bad = asyncio.run(ask(("a", 3), ("bad", 3)))
    assert (good, type(bad)) == ([[("a", 3)]], MltcError)


def test_clients_that_keep_asking_come_to_share_each_batch(monkeypatch):
    monkeypatch.setattr("mltc_toolkit.server.workers._LINGER", 60)
    sizes, is_labelling, others_wait = [], threading.Event(), threading.Event()

    def suggest(documents, limit):
        sizes.append(len(documents))
        is_labelling.set()
        others_wait.wait(60)
        return [[] for _ in documents]

    async def main():
        workers, project = Lanes(1), SimpleNamespace(suggest=suggest, thesaurus=range(9))

        async def client(requests):
            for _ in range(requests):
                await workers.suggest(project, [Document(text="ferry")], 3)

        first = asyncio.create_task(client(3))
        await asyncio.to_thread(is_labelling.wait, 60)
        others = asyncio.gather(client(2), client(2))
        await asyncio.sleep(0)
        others_wait.set()
        await asyncio.gather(first, others)

    asyncio.run(main())
    assert sizes == [1, 3, 3]


def test_a_worker_that_dies_fails_one_request_and_is_replaced():
    async def main():
        workers = Lanes(1)
        with pytest.raises(MltcError, match="worker process died"):
            await workers.run(os._exit, 1, size=LARGE + 1)
        assert await workers.run(os.getpid, size=LARGE + 1) != os.getpid()
        assert await workers.run(os.getpid, size=LARGE) == os.getpid()

    asyncio.run(main())


def test_a_folder_that_does_not_load_leaves_the_old_model_serving(models, tmp_path):
    shutil.copytree(models / "news", tmp_path / "m")
    projects = Projects([tmp_path / "m"], Policy)

    def served():
        projects.reload_changed()
        projects.reload_changed()
        return len(projects.by_id["m"].thesaurus), projects.stale

    shutil.rmtree(tmp_path / "m")
    assert served() == (58, {"m"})
    shutil.copytree(models / "odd", tmp_path / "m")
    assert served() == (4, set())


def test_the_old_model_takes_uploads_while_its_folder_is_broken_and_a_rollback_is_served(
    models, app_for, reviewer, cli, tmp_path
):
    def reloaded():
        projects.reload_changed()
        projects.reload_changed()
        return api.post("projects/odd/explain", json={"text": "metsä"}).json()["version"]

    shutil.copytree(models / "odd", tmp_path / "odd")
    projects = Projects([tmp_path / "odd"], Policy)
    with app_for(projects, tmp_path / "reviews.sqlite") as api:
        api.app.state.workers = Lanes(1)
        ana = reviewer(api, "Ana", "odd")
        (tmp_path / "odd").rename(tmp_path / "away")
        batch = ana.upload("a.txt", "metsä kuusi")["batch"]["id"]
        (tmp_path / "away").rename(tmp_path / "odd")
        (tmp_path / "new.jsonl").write_text('{"id": "n", "text": "kuusi", "labels": ["tree"]}')
        cli("update", "odd", "new.jsonl")
        assert reloaded() == 2
        cli("rollback", "odd")
        assert reloaded() == 1
        assert len(ana.records(batch)) == 1


def test_a_copy_of_a_model_has_the_time_of_its_fit(models, tmp_path):
    shutil.copytree(models / "odd", tmp_path / "copy")
    os.utime(tmp_path / "copy/manifest.json", (0, 0))
    fitted = Classifier.load(models / "odd").provenance_.modified
    assert Project("copy", tmp_path / "copy").modified == fitted


def test_under_load_a_reload_fails_no_request_and_a_kill_loses_no_verdict(
    own_server, cli, wait_until, monkeypatch
):
    acknowledged, statuses, is_over = [], set(), threading.Event()

    def review(name):
        """Paste, suggest and judge until the server is gone."""
        with suppress(httpx.TransportError):
            for number in range(2000):
                if is_over.is_set():
                    return
                text = {"text": f"Ferry {name} {number}"}
                statuses.add(api.post(SUGGEST, data=text).status_code)
                record = api.post(RECORDS, json=text).json()["record"]["id"]
                sent = [{"label": "ferries", "verdict": "accept"}]
                answer = api.post(
                    f"{RECORDS}/{record}/verdicts", json=sent, headers={"x-reviewer": name}
                )
                statuses.add(answer.status_code)
                acknowledged.append(text["text"])

    def modified():
        return datetime.fromisoformat(api.get("projects/news").json()["modification_time"])

    with own_server("--quiet") as server, ThreadPoolExecutor(5) as pool:
        api = server.api
        clients = [pool.submit(review, name) for name in "ABCDE"]
        try:
            monkeypatch.setenv("SOURCE_DATE_EPOCH", "4000000000")
            cli("update", "news", "--remove", "doc-001")
            wait_until(lambda: modified().timestamp() == 4_000_000_000)
            assert not any(client.done() for client in clients)
            server.stop(signal.SIGKILL)
        finally:
            is_over.set()
        assert [client.result() for client in clients] == [None] * 5
        kept = server.start().api.get("projects/news/reviews/download").text
    assert statuses == {200}
    assert len(acknowledged) >= 5
    assert [text for text in acknowledged if f'"{text}"' not in kept] == []
