"""The desk's main path in Firefox, which is driven through WebDriver BiDi."""

import json
import re
import shutil
import subprocess
from contextlib import ExitStack
from itertools import count

import pytest
from websockets.sync.client import connect

ENTER = "\ue007"


class Firefox:
    def __init__(self, connection, wait_until):
        self._connection, self._wait_until, self._ids = connection, wait_until, count()
        self.send("session.new", capabilities={})
        self._tab = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        number = next(self._ids)
        self._connection.send(json.dumps({"id": number, "method": method, "params": params}))
        while (answer := json.loads(self._connection.recv(timeout=60))).get("id") != number:
            continue
        assert answer["type"] == "success", answer
        return answer["result"]

    def in_tab(self, method, **params):
        return self.send(method, context=self._tab, **params)

    def evaluate(self, expression):
        target = {"context": self._tab}
        return self.send(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )["result"]

    def element(self, selector, text=""):
        """Waits until it is shown, and has the text."""
        search = f"""[...document.querySelectorAll({json.dumps(selector)})].find((one) =>
            one.checkVisibility() && !one.closest("[inert]")
            && one.textContent.includes({json.dumps(text)}))"""
        return {"sharedId": self._wait_until(lambda: self.evaluate(search).get("sharedId"))}

    def click(self, selector, text=""):
        origin = {"type": "element", "element": self.element(selector, text)}
        actions = [{"type": "pointerMove", "x": 0, "y": 0, "origin": origin}]
        actions += [{"type": step, "button": 0} for step in ("pointerDown", "pointerUp")]
        self.in_tab(
            "input.performActions", actions=[{"type": "pointer", "id": "mouse", "actions": actions}]
        )

    def type(self, keys):
        actions = [{"type": step, "value": key} for key in keys for step in ("keyDown", "keyUp")]
        self.in_tab(
            "input.performActions", actions=[{"type": "key", "id": "keys", "actions": actions}]
        )


@pytest.fixture
def firefox(tmp_path, wait_until, monkeypatch):
    """It saves downloads in `tmp_path`."""
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        pytest.skip("put firefox-esr or firefox on PATH to test the page in it")
    (profile := tmp_path / "profile").mkdir()
    preferences = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in preferences.items())
    (profile / "user.js").write_text("".join(lines))
    monkeypatch.setenv("HOME", str(tmp_path))
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    with ExitStack() as stack:
        log = stack.enter_context((tmp_path / "firefox.log").open("w"))
        process = stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
        stack.callback(process.terminate)
        address = wait_until(lambda: re.search(r"ws://\S+", (tmp_path / "firefox.log").read_text()))
        connection = stack.enter_context(
            connect(f"{address[0]}/session", proxy=None, max_size=None)
        )
        yield Firefox(connection, wait_until)


@pytest.fixture
def url(own_server):
    """On the shared server, these documents would carry other tests' verdicts."""
    with own_server() as server:
        yield server.url


def test_upload_review_reload_download_and_update(
    firefox, url, examples, new_documents, models, cli, tmp_path, wait_until
):
    firefox.in_tab("browsingContext.navigate", url=url, wait="complete")
    firefox.element("#about", "58 labels")
    chooser = {"sharedId": firefox.evaluate('document.getElementById("batch-file")')["sharedId"]}
    firefox.in_tab("input.setFiles", element=chooser, files=[str(examples / "new-documents.jsonl")])
    firefox.element(".file summary", "5 records")
    firefox.click("#send-files")
    firefox.click("#start")
    firefox.element("#name")
    firefox.type(f"Fay{ENTER}")
    firefox.element("#document-title", new_documents[0]["title"])
    firefox.type("s")
    firefox.element("#document-title", new_documents[1]["title"])
    firefox.element("#document mark")
    firefox.type(f"ar/beekeep{ENTER}")
    firefox.element("#accepted li", "Beekeeping")
    firefox.in_tab("browsingContext.reload", wait="complete")
    firefox.element("#accepted li", "Beekeeping")
    firefox.click("#finish")
    firefox.element("#record-progress", "1 of 5 finished")
    firefox.click("#offer-download")
    firefox.click("#download button", "Save file")

    saved = tmp_path / "new-documents-reviewed.jsonl"
    document = json.loads(wait_until(lambda: saved.exists() and saved.read_bytes()))
    assert (document["id"], document["labels"]) == (
        new_documents[1]["id"],
        ["ferries", "beekeeping"],
    )
    assert len(document["rejected"]) == 1
    assert "1 added" in cli("update", models / "news", saved, "-o", "updated", "--strict").err
