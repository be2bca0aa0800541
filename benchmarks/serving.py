"""Times `serve` on EURLEX57K: one client, then many, with every answer checked against `predict`.

It starts its own server on loopback, and sends requests to nothing else.
"""

import http.client
import json
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from itertools import cycle, islice
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import psutil
from harness import TOOLKIT, parser, print_table, toolkit

from mltc_toolkit import Classifier, Document, read_documents
from mltc_toolkit.core.corpus import batched
from mltc_toolkit.formats.documents.writing import write_documents

#: For each document, its ten best labels' URIs and scores.
Rankings = list[list[tuple[str, float]]]


@dataclass(frozen=True)
class Call:
    route: str
    content_type: str
    body: bytes
    expected: Rankings


@dataclass
class Tally:
    milliseconds: list[float] = field(default_factory=list)
    errors: int = 0
    different: int = 0


@dataclass(frozen=True)
class Server:
    port: int
    project: str
    process: psutil.Process

    def client(self, calls: Iterator[Call], seconds: float) -> Tally:
        """One call after another on one connection, until the calls or the time run out."""
        tally, deadline = Tally(), time.perf_counter() + seconds
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)) as connection:
            while (start := time.perf_counter()) < deadline and (call := next(calls, None)):
                path = f"/v1/projects/{quote(self.project)}/{call.route}"
                try:
                    connection.request("POST", path, call.body, {"Content-Type": call.content_type})
                    response = connection.getresponse()
                    answer = response.read()
                except (OSError, http.client.HTTPException):
                    response = None
                    connection.close()
                tally.milliseconds.append(1000 * (time.perf_counter() - start))
                if response is None or response.status != 200:
                    tally.errors += 1
                else:
                    tally.different += rankings_in(json.loads(answer)) != call.expected
        return tally

    def cpu_seconds(self) -> float:
        return sum(self.process.cpu_times()[:2])

    def megabytes(self) -> tuple[int, int]:
        """Resident memory: the process's own, and the pages of mapped files (told on Linux)."""
        memory = self.process.memory_info()
        mapped = getattr(memory, "shared", 0)
        return round((memory.rss - mapped) / 1e6), round(mapped / 1e6)


@contextmanager
def serving(model: Path) -> Iterator[Server]:
    command = [*TOOLKIT, "serve", str(model), "--host", "127.0.0.1", "--port", "0", "--quiet"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout is not None
            if not (port := re.search(r":(\d+)/", process.stdout.readline())):
                raise SystemExit("The server did not start.")
            yield Server(int(port[1]), model.name, psutil.Process(process.pid))
        finally:
            process.terminate()


def rankings_in(answer: Any) -> Rankings:
    documents = answer if isinstance(answer, list) else [answer]
    return [[(r["uri"], r["score"]) for r in found["results"][:10]] for found in documents]


def predicted(model: Path, documents: Sequence[Document], scratch: Path) -> Rankings:
    write_documents(documents, scratch / "documents.jsonl")
    lines = toolkit("predict", model, scratch / "documents.jsonl", "--top", 10, "-q").output
    thesaurus = Classifier.load(model).thesaurus_
    return [
        [(thesaurus.uris[thesaurus.index[one["id"]]], one["score"]) for one in labels]
        for labels in (json.loads(line)["labels"] for line in lines.splitlines())
    ]


def calls_by_route(documents: Sequence[Document], expected: Rankings) -> dict[str, list[Call]]:
    def sent(document: Document) -> dict[str, Any]:
        return {"text": document.text, "metadata": {"title": document.title, "date": document.date}}

    def form(batch: list[Document]) -> str:
        [one] = batch
        return urlencode({"text": one.text, "metadata_title": one.title, "metadata_date": one.date})

    def calls(route: str, size: int, kind: str, body: Callable[..., str]) -> list[Call]:
        pairs = zip(batched(documents, size), batched(expected, size), strict=True)
        return [Call(route, f"application/{kind}", body(ds).encode(), own) for ds, own in pairs]

    return {
        "suggest": calls("suggest", 1, "x-www-form-urlencoded", form),
        "explain": calls("explain", 1, "json", lambda batch: json.dumps(sent(batch[0]))),
        "suggest-batch": calls(
            "suggest-batch", 32, "json", lambda b: json.dumps({"documents": list(map(sent, b))})
        ),
    }


def row(route: str, tallies: Sequence[Tally], cpu_seconds: float) -> list[object]:
    times = [one for tally in tallies for one in tally.milliseconds]
    busy = max(sum(tally.milliseconds) for tally in tallies) / 1000
    slow = statistics.quantiles(times, n=20, method="inclusive")[-1]
    figures = statistics.median(times), slow, 1000 * cpu_seconds / len(times), len(times) / busy
    return [
        *(f"`{route}`", len(tallies), f"{len(times):,}"),
        *(f"{figure:.1f}" for figure in figures),
        sum(tally.errors for tally in tallies),
        sum(tally.different for tally in tallies),
    ]


def measure(server: Server, calls: dict[str, list[Call]], clients: int, seconds: int) -> None:
    rows = []
    for route, own in calls.items():
        before = server.cpu_seconds()
        tally = server.client(iter(own), seconds / 4)
        rows.append(row(route, [tally], server.cpu_seconds() - before))
    single, before = calls["suggest"], server.cpu_seconds()
    with ThreadPoolExecutor(clients) as pool:
        running = [
            pool.submit(server.client, islice(cycle(single), start, None), seconds)
            for start in (client * len(single) // clients for client in range(clients))
        ]
        memory = [server.megabytes()]
        for _ in range(6):
            time.sleep(seconds / 6)
            memory.append(server.megabytes())
    rows.append(row("suggest", [one.result() for one in running], server.cpu_seconds() - before))
    columns = ["Route", "Clients", "Requests", "Median, ms", "95th percentile, ms"]
    columns += ["Server's CPU, mean ms", "Requests a second", "Errors", "Unlike `predict`"]
    print_table(columns, rows)
    moments = [f"{seconds * step / 6:.0f} s" for step in range(7)]
    private, mapped = zip(*memory, strict=True)
    print_table(["Resident memory, MB", *moments], [["Own", *private], ["Mapped files", *mapped]])


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--model", type=Path, help="an EURLEX57K model; without it, one is fitted")
    options.add_argument("--clients", type=int, default=16)
    options.add_argument("--seconds", type=int, default=60, help="how long the load lasts")
    arguments = options.parse_args()
    corpus = arguments.data / "eurlex57k"
    documents = list(islice(read_documents([corpus / "dev.jsonl.gz"]), 1024))
    with tempfile.TemporaryDirectory() as scratch:
        model = (arguments.model or Path(scratch) / "eurlex").resolve()
        if arguments.model is None:
            thesaurus = corpus / "eurovoc.ttl"
            toolkit("fit", corpus / "train.jsonl.gz", "--thesaurus", thesaurus, "-o", model)
        calls = calls_by_route(documents, predicted(model, documents, Path(scratch)))
        start = time.perf_counter()
        with serving(model) as server:
            print(f"Ready after {time.perf_counter() - start:.1f} s.\n")
            measure(server, calls, arguments.clients, arguments.seconds)


if __name__ == "__main__":
    main()
