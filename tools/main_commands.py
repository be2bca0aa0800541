"""Runs `fit`, `predict`, `serve`, `update` and `rollback` on the examples, as a user would.

It checks a machine on which the whole test suite does not run.
"""

import json
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
TOOLKIT = [sys.executable, "-m", "mltc_toolkit"]
TEXT = "Ferry fares to the islands will rise in May."
START_TIMEOUT = 600


def toolkit(*arguments: object) -> str:
    print("mltc-toolkit", *arguments, flush=True)
    return subprocess.check_output([*TOOLKIT, *map(str, arguments)], encoding="utf-8")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def await_health(client: httpx.Client, server: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + START_TIMEOUT
    while server.poll() is None and time.monotonic() < deadline:
        try:
            client.get("/health").raise_for_status()
            return
        except httpx.ConnectError:
            time.sleep(1)
    sys.exit("The server did not start.")


def check_suggestion(client: httpx.Client) -> None:
    answer = client.post("/v1/projects/model/suggest", data={"text": TEXT}).raise_for_status()
    best = answer.json()["results"][0]
    print("The server suggests", best, flush=True)
    assert best["uri"].endswith("ferries")


def main(folder: Path) -> None:
    model = folder / "model"
    documents = EXAMPLES / "documents.jsonl"
    toolkit("fit", documents, "--thesaurus", EXAMPLES / "thesaurus.ttl", "-o", model)
    predicting = "predict", model, EXAMPLES / "new-documents.jsonl", "--top", 3
    predicted = toolkit(*predicting)
    assert "ferries" in predicted
    assert toolkit(*predicting, "--scheduler", "processes", "--jobs", 1) == predicted

    reviewed = folder / "reviewed.jsonl"
    reviewed.write_text(json.dumps({"id": "reviewed", "text": TEXT, "labels": ["ferries"]}))
    port = free_port()
    serving = "serve", str(model), f"--port={port}", f"--reviews={folder / 'reviews.sqlite'}"
    with (
        subprocess.Popen([*TOOLKIT, *serving]) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=None, trust_env=False) as client,
    ):
        try:
            await_health(client, server)
            check_suggestion(client)
            with (model / "manifest.json").open():  # Windows cannot replace an open file
                toolkit("update", model, reviewed)
            check_suggestion(client)
            toolkit("rollback", model)
        finally:
            server.terminate()
    assert toolkit(*predicting) == predicted
    print("The main commands work.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
