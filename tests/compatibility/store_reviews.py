"""Stores a review database that uses every table, and what the server says of it.

Usage: python store_reviews.py reviews-N.tar.xz
"""

import json
import re
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from urllib.parse import quote

import httpx
import pymarc

HERE = Path(__file__).parent
TOPICS = "http://example.org/topics/"
NOTICES = [
    {"id": "n1", "title": "Färjan", "text": "The ferry fare rises.", "date": "2025-01-14"},
    {"id": "n2", "text": "The bus's new route", "labels": ["buses"], "rejected": ["ports"]},
    {"id": "n3", "text": "Brücke gesperrt", "language": "de", "metadata": {"by": ["Berg", "Li"]}},
    {"text": "A notice without an id"},
    {"id": "n5", "text": "A notice that is removed"},
]


def review(api):
    def call(reviewer, method, path, **how):
        api.request(method, path, headers={"x-reviewer": quote(reviewer)}, **how).raise_for_status()

    def judge(reviewer, record, label, verdict, origin="recommended", **more):
        sent = [{"label": label, "verdict": verdict, "origin": origin, **more}]
        call(reviewer, "POST", f"records/{record}/verdicts", json=sent)

    ana, ben, lines = "Ana Łoś", "Ben", "\n".join(map(json.dumps, NOTICES))
    call(ana, "POST", "batches?name=notices.jsonl", content=lines)
    judge(ana, 1, "ferries", "accept")
    judge(ana, 1, "tourism", "accept", "suggested")
    judge(ben, 1, "tourism", "reject", "suggested", overrules=[2])
    judge(ana, 1, "ports", "accept", "added")
    judge(ana, 1, "ports", None)
    call(ana, "POST", "records/1/finish")
    judge(ana, 2, "buses", "accept", "given")
    judge(ben, 2, "buses", "reject", "given")
    call(ben, "POST", "records/2/skip")
    call(ben, "PUT", "records/3/text", json={"text": "Brücke offen", "revision": 1})
    judge(ben, 4, "bridges", "reject")
    call(ana, "PUT", "records/5/removed")

    record = pymarc.Record(force_utf8=True)
    title = pymarc.Field("245", pymarc.Indicators("0", "0"), [pymarc.Subfield("a", "Färjan")])
    record.add_field(pymarc.Field("001", data="b1"), title)
    call(ben, "POST", "batches?name=export.mrc", content=record.as_marc())
    judge(ben, 6, "ferries", "accept")
    call(ana, "POST", "records", json={"text": "A pasted notice", "date": "2019"})
    taught = [{"text": "Hives on the roof", "subjects": [{"uri": TOPICS + "beekeeping"}]}]
    call("", "POST", "../learn", json=taught)
    call(ana, "POST", "batches?name=withdrawn.txt", content="A batch that is removed")
    call(ana, "PUT", "batches/5/removed")

    call(ben, "POST", "empty-batch", json={"name": "Audit", "awaited": ["a.jsonl", "lost.pdf"]})
    audited = {"id": "n6", "text": "The quay", "metadata": {"audit_missing": ["ports"]}}
    lines = "\n".join(map(json.dumps, [NOTICES[0], audited, {"id": "n7", "text": "Held"}]))
    call(ben, "POST", "batches?name=a.jsonl&batch=6", content=lines)
    judge(ben, 6, "ferries", "accept", key="sent-twice")
    call(ana, "POST", "records/11/hold")


def answers(api):
    routes = ["batches", "batches/1/records?state=removed", "batches/5/records"]
    routes += ["figures", "download/contents", "records/10"]
    routes += [f"records/{record}{part}" for record in range(1, 9) for part in ("", "/text")]
    found = {route: api.get(route, headers={"x-reviewer": "Ben"}) for route in routes}
    return {route: answer.raise_for_status().json() for route, answer in found.items()}


def main(archive):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with tarfile.open(HERE / "format-1.tar.xz") as packed:
            packed.extractall(folder, filter="data")
        command = [sys.executable, "-m", "mltc_toolkit", "serve", "models/stack", "--port", "0"]
        command += ["--learn", "--quiet", "--reviews", "reviews.sqlite"]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
            try:
                url = re.search(r"http://\S+", server.stdout.readline())[0]
                root = f"{url}v1/projects/stack/reviews/"
                with httpx.Client(base_url=root, timeout=300, trust_env=False) as api:
                    review(api)
                    (folder / "answers.json").write_text(json.dumps(answers(api), indent=1))
                    (folder / "reviewed.jsonl").write_bytes(api.get("download").content)
            finally:
                server.terminate()
        files = ["reviews.sqlite", "answers.json", "reviewed.jsonl"]
        subprocess.check_call(
            ["tar", "--owner=0", "--group=0", "--numeric-owner", "-cJf", archive, *files],
            cwd=folder,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
