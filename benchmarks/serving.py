"""Times `serve` on EURLEX57K and checks each answer against `predict`.

It also shows what `update` learns from 20 reviews. It starts its own servers on loopback, and
sends requests to nothing else.
"""

import http.client
import json
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import cycle, islice, takewhile
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import psutil
from harness import TOOLKIT, parser, print_table

from mltc_toolkit import Classifier, Document, evaluate, read_documents
from mltc_toolkit.core.corpus import batched
from mltc_toolkit.core.thesaurus import last_segment
from mltc_toolkit.formats.documents.writing import write_documents

#: For each document, its ten best labels' ids and scores.
Rankings = list[list[tuple[str, float]]]
REQUESTS = 512
LARGE_TEXTS = 4
REVIEWS = 20


@dataclass(frozen=True)
class Call:
    route: str
    content_type: str
    body: bytes
    #: None if the answer is not compared.
    expected: Rankings | None = None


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
        tally = Tally()
        deadline = time.perf_counter() + seconds
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=300)) as connection:
            while (call := next(calls, None)) and (start := time.perf_counter()) < deadline:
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
                elif call.expected is not None:
                    tally.different += rankings_in(json.loads(answer)) != call.expected
        return tally

    def cpu_seconds(self) -> float:
        return sum(self.process.cpu_times()[:2])

    def megabytes(self) -> float:
        """Resident memory, with any worker's. On Linux, the pages of mapped files are left out."""
        total = 0
        for process in (self.process, *self.process.children()):
            with suppress(psutil.NoSuchProcess):
                memory = process.memory_info()
                total += memory.rss - getattr(memory, "shared", 0)
        return total / 1e6


def run(*arguments: object) -> str:
    return subprocess.check_output([*TOOLKIT, *map(str, arguments), "--quiet"], text=True)


def predicted(model: Path, documents: Path) -> Rankings:
    lines = run("predict", model, documents, "--top", 10).splitlines()
    return [
        [(last_segment(label["id"]), label["score"]) for label in json.loads(line)["labels"]]
        for line in lines
    ]


@contextmanager
def serving(model: Path, scratch: Path) -> Iterator[Server]:
    """With its access log on, as in production."""
    flags = ["--port", "0", "--reviews", str(scratch / "reviews.sqlite")]
    command = [*TOOLKIT, "serve", str(model), *flags]
    with (
        (scratch / "log").open("w") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log) as process,
    ):
        try:
            assert process.stdout is not None
            if not (port := re.search(rb":(\d+)/", process.stdout.readline())):
                raise SystemExit((scratch / "log").read_text())
            yield Server(int(port[1]), model.name, psutil.Process(process.pid))
        finally:
            process.terminate()


def rankings_in(answer: Any) -> Rankings:
    return [
        [(last_segment(result["uri"]), result["score"]) for result in found["results"][:10]]
        for found in (answer if isinstance(answer, list) else [answer])
    ]


def calls_by_route(documents: Sequence[Document], expected: Rankings) -> dict[str, list[Call]]:
    def sent(document: Document) -> dict[str, Any]:
        return {"text": document.text, "metadata": {"title": document.title, "date": document.date}}

    def form(batch: list[Document]) -> str:
        [one] = batch
        return urlencode({"text": one.text, "metadata_title": one.title, "metadata_date": one.date})

    def calls(route: str, size: int, kind: str, body: Callable[..., str]) -> list[Call]:
        pairs = zip(batched(documents, size), batched(expected, size), strict=True)
        return [
            Call(route, f"application/{kind}", body(part).encode(), best) for part, best in pairs
        ]

    return {
        "suggest": calls("suggest", 1, "x-www-form-urlencoded", form),
        "explain": calls("explain", 1, "json", lambda batch: json.dumps(sent(batch[0]))),
        "suggest-batch": calls(
            "suggest-batch", 32, "json", lambda b: json.dumps({"documents": list(map(sent, b))})
        ),
    }


def under_load(server: Server, calls: list[Call], clients: int, seconds: float) -> dict[str, float]:
    starts = (client * len(calls) // clients for client in range(clients))
    before = server.cpu_seconds()
    with ThreadPoolExecutor(clients) as pool:
        turns = [islice(cycle(calls), start, None) for start in starts]
        tallies = list(pool.map(server.client, turns, [seconds] * clients))
    times = [one for tally in tallies for one in tally.milliseconds]
    busy = max(sum(tally.milliseconds) for tally in tallies) / 1000
    return {
        "Requests a second": round(len(times) / busy, 1),
        "Median, ms": round(statistics.median(times)),
        "95th percentile, ms": round(sorted(times)[len(times) * 95 // 100]),
        "Server's CPU, mean ms": round(1000 * (server.cpu_seconds() - before) / len(times), 1),
        "Errors": sum(tally.errors for tally in tallies),
        "Unlike predict": sum(tally.different for tally in tallies),
    }


def beside_large_texts(server: Server, calls: list[Call], text: str) -> dict[str, float]:
    """One client asks for suggestions ten times a second, until the large texts are explained."""
    large = Call("explain", "application/json", json.dumps({"text": text}).encode())
    start = time.perf_counter()
    memory = []
    with ThreadPoolExecutor(LARGE_TEXTS + 1) as pool:
        explaining = [pool.submit(server.client, iter([large]), 1) for _ in range(LARGE_TEXTS)]

        def goes_on(call: Call | None = None) -> bool:
            time.sleep(0.1)
            return not all(future.done() for future in explaining)

        asking = pool.submit(server.client, takewhile(goes_on, cycle(calls)), 600)
        while goes_on():
            memory.append(server.megabytes())
        seconds = time.perf_counter() - start
    small = asking.result()
    return {
        "Small requests": len(small.milliseconds),
        "Median, ms": round(statistics.median(small.milliseconds)),
        "Slowest, ms": round(max(small.milliseconds)),
        "All four explained, s": round(seconds, 1),
        "Peak memory, MB": round(max(memory)),
        "Errors": small.errors + sum(future.result().errors for future in explaining),
        "Unlike predict": small.different,
    }


def show_learning(model: Classifier, acts: Sequence[Document]) -> None:
    """The gold labels play the reviewer, who rejects every other label among the best ten."""

    def labelled(documents: Sequence[Document], top: int | None) -> dict[str, dict[str, float]]:
        found = zip(documents, model.suggest(documents, top=top), strict=True)
        return {act.id: {label.id: label.score for label in best.labels} for act, best in found}

    def rejected_yet_given(top: int | None) -> int:
        given = labelled(reviews, top)
        return sum(label in given[act.id] for act in reviews for label in act.rejected)

    reviewed = acts[:REVIEWS]
    others = acts[REVIEWS:]
    shown = labelled(reviewed, 10)
    reviews = [replace(a, rejected=tuple(shown[a.id].keys() - set(a.labels))) for a in reviewed]
    rankings = {}
    sets = {}
    counts = []
    for moment in ("before", "after"):
        if moment == "after":
            model.update(reviews)
        rankings[moment] = labelled(others, 10)
        sets[moment] = labelled(others, None)
        counts.append((moment, rejected_yet_given(None), rejected_yet_given(10)))
    print_table(["Update", "Rejected labels assigned", "Rejected labels in the best ten"], counts)
    print(evaluate(rankings, others, measures=["RP@5", "nDCG@5"]).to_text("markdown"))
    print(evaluate(sets, others, measures=["F1", "microF1"]).to_text("markdown"))


def show(rows: Sequence[Mapping[str, object]]) -> None:
    print_table(list(rows[0]), [list(map(str, row.values())) for row in rows])


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--model", type=Path, help="an EURLEX57K model; without it, one is fitted")
    options.add_argument("--clients", type=int, default=16)
    options.add_argument("--seconds", type=float, default=10, help="how long the load lasts")
    options.add_argument("--megabytes", type=float, default=8, help="the size of a large text")
    arguments = options.parse_args()
    corpus = arguments.data.resolve() / "eurlex57k"
    acts = list(read_documents([corpus / "dev.jsonl.gz"]))
    large_text = "\n".join(act.text for act in acts)[: int(arguments.megabytes * 1e6)]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        model = (arguments.model or scratch / "model").resolve()
        if arguments.model is None:
            run(
                "fit", corpus / "train.jsonl.gz", "--thesaurus", corpus / "eurovoc.ttl", "-o", model
            )
        documents = acts[:REQUESTS]
        write_documents(documents, scratch / "documents.jsonl")
        calls = calls_by_route(documents, predicted(model, scratch / "documents.jsonl"))
        loads = [("suggest", arguments.clients, arguments.seconds)]
        loads += [(route, 1, arguments.seconds / 4) for route in calls]
        with serving(model, scratch) as server:
            rows = []
            for route, clients, seconds in loads:
                figures = under_load(server, calls[route], clients, seconds)
                rows.append({"Route": route, "Clients": clients, **figures})
            show(rows)
            show([beside_large_texts(server, calls["suggest"], large_text)])
        show_learning(Classifier.load(model), acts)


if __name__ == "__main__":
    main()
