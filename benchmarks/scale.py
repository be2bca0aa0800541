"""Ten times the documents, a million titles, 500,000 concepts, and the three schedulers."""

import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import generated
import psutil
from corpora import Corpus, finna, parser_with_work
from harness import Cost, megabytes_in, print_table, score, toolkit

from mltc_toolkit import Thesaurus, read_documents, read_thesaurus
from mltc_toolkit.formats.documents.writing import write_documents
from mltc_toolkit.formats.thesauri.writing import write_thesaurus

_FIGURES = ("Seconds", "CPU seconds", "Peak MB")


@dataclass(frozen=True)
class Files:
    """The inputs, each made on first use and then kept in the work folder."""

    eurlex: Path
    finna: Corpus
    work: Path
    given_model: Path | None
    #: Every size is divided by this.
    shrink: int

    @property
    def eurovoc(self) -> Path:
        return self.eurlex / "eurovoc.ttl"

    def real(self, part: str, size: int) -> Path:
        """Documents spread evenly over a part, and uncompressed, as the generated ones are."""

        def write(path: Path) -> None:
            corpus = list(read_documents(self.eurlex / f"{part}.jsonl.gz"))
            step = len(corpus) // size
            write_documents(corpus[::step][:size], path)

        return self._kept(f"{part}-{size}.jsonl", write)

    def generated(self, part: str, size: int) -> Path:
        def write(path: Path) -> None:
            corpus = list(read_documents(self.eurlex / f"{part}.jsonl.gz"))
            stream = generated.documents(corpus, read_thesaurus(self.eurovoc))
            write_documents(islice(stream, size), path)

        return self._kept(f"generated-{part}-{size}.jsonl", write)

    def thesaurus(self, size: int) -> Path:
        def write(path: Path) -> None:
            concepts = generated.concepts(read_thesaurus(self.eurovoc), size)
            write_thesaurus(Thesaurus.from_concepts(concepts), path)

        return self._kept(f"generated-thesaurus-{size}.jsonl", write)

    def model(self) -> Path:
        size = 45_000 // self.shrink
        return self.given_model or self._kept(
            f"model-{size}", lambda path: self.fit(self.real("train", size), path)
        )

    def fit(self, documents: Path, model: Path, *more: str) -> Cost:
        return toolkit("fit", documents, "--thesaurus", self.eurovoc, "-q", "-o", model, *more)

    def predict(self, model: Path, size: int, *more: str) -> tuple[Cost, float]:
        """The cost and P@5 on the development set. The run is left in `run.trec`."""
        documents = self.real("dev", size)
        run = self.work / "run.trec"
        cost = toolkit("predict", model, documents, "--top", 5, "-q", "-o", run, *more)
        return cost, score(run, documents, "P@5")

    def _kept(self, name: str, write: Callable[[Path], object]) -> Path:
        path = self.work / name
        if not path.exists():
            # A command's peak memory counts from its parent's, so this process must stay small.
            writer = multiprocessing.get_context("fork").Process(target=write, args=(path,))
            writer.start()
            writer.join()
        return path


def fit(files: Files) -> None:
    """Each model is also scored on the real development set, which shows that it has learned."""
    corpora = [(4_500, "real", files.real), (45_000, "real", files.real)]
    corpora.append((450_000, "generated", files.generated))
    rows = []
    previous = None
    for full_size, origin, documents in corpora:
        size = full_size // files.shrink
        model = files.work / f"model-{size}"
        cost = files.fit(documents("train", size), model)
        _, precision = files.predict(model, 6_000 // files.shrink)
        stored = f"{megabytes_in(model):,.0f}"
        rows.append((f"{size:,} {origin}", *_figures(cost, previous), stored, precision))
        previous = cost
    print_table(("fit, acts", *_FIGURES, "Time ×", "Model MB", "P@5"), rows)


def titles(files: Files) -> None:
    """Finna's million titles, and their first tenth."""
    rows = []
    previous = None
    for full_size in (105_209, 1_052_091):
        size = full_size // files.shrink
        corpus = files.finna.first(size)
        model = corpus.path("default")
        cost = toolkit("fit", *corpus.fitting, "-o", model)
        rows.append((f"{size:,}", *_figures(cost, previous), f"{megabytes_in(model):,.0f}"))
        previous = cost
    print_table(("fit, titles", *_FIGURES, "Time ×", "Model MB"), rows)


def streaming(files: Files) -> None:
    """The first tenth of 60,000 documents generated from the development set, and all of them."""
    profiles = files.eurlex / "2002-2006" / "profiles.jsonl.gz"
    commands = {
        "predict": ("predict", files.model()),
        "extract": ("extract", "--profiles", profiles, "--thesaurus", files.eurovoc),
    }
    rows = []
    for name, command in commands.items():
        toolkit(*command, files.real("dev", 1), "-q", "-o", os.devnull)  # compiles the kernels
        previous = None
        for size in (6_000 // files.shrink, 60_000 // files.shrink):
            cost = toolkit(*command, files.generated("dev", size), "-q", "-o", os.devnull)
            rows.append((name, f"{size:,}", *_figures(cost, previous)))
            previous = cost
    print_table(("Command", "Generated acts", *_FIGURES, "Time ×"), rows)


def thesaurus(files: Files) -> None:
    """One model with EuroVoc, and after `update` has given it the generated thesaurus."""
    size = 500_000 // files.shrink
    documents = 6_000 // files.shrink
    large = files.work / f"model-with-{size}-concepts"
    update = toolkit("update", files.model(), "--thesaurus", files.thesaurus(size), "-o", large)
    rows = [("update --thesaurus", *_figures(update, None), "", "", "")]
    previous = None
    for name, model in (("EuroVoc", files.model()), (f"{size:,} generated concepts", large)):
        start_up = min(files.predict(model, 1)[0].seconds for _ in range(2))
        cost, precision = files.predict(model, documents)
        milliseconds = 1000 * (cost.seconds - start_up) / documents
        times = f"{start_up:.1f}", f"{milliseconds:.2f}"
        rows.append((f"predict, {name}", *_figures(cost, previous), *times, precision))
        previous = cost
    columns = (*_FIGURES, "Time ×", "Start-up seconds", "Then ms a document", "P@5")
    print_table((f"{documents:,} acts", *columns), rows)


def schedulers(files: Files) -> None:
    """`fit` and `predict` on each. The cluster's CPU time is counted, but not its memory."""
    train = files.real("train", 45_000 // files.shrink)
    rows = []
    with local_cluster() as address:
        choices = {"Threads": "threads", "Processes": "processes", "Dask": address}
        on_threads = None
        for name, scheduler in choices.items():
            model = files.work / f"model-on-{name.lower()}"
            flag = f"--scheduler={scheduler}"
            at_start = cluster_cpu_seconds()
            fitting = files.fit(train, model, flag)
            after_fit = cluster_cpu_seconds()
            predicting, _ = files.predict(model, 6_000 // files.shrink, flag)
            if scheduler == address:
                fitting = _with_more_cpu(fitting, after_fit - at_start)
                predicting = _with_more_cpu(predicting, cluster_cpu_seconds() - after_fit)
            run = (files.work / "run.trec").read_bytes()
            on_threads = on_threads or (fitting, predicting, run)
            thread_fitting, thread_predicting, thread_run = on_threads
            same = "yes" if run == thread_run else "no"
            rows.append((name, "fit", *_figures(fitting, thread_fitting), ""))
            rows.append((name, "predict", *_figures(predicting, thread_predicting), same))
    print_table(("Scheduler", "Command", *_FIGURES, "Time ×", "Same labels and scores"), rows)


@contextmanager
def local_cluster() -> Iterator[str]:
    """The address of a Dask scheduler on loopback, with a worker process for each core."""
    from distributed import Client

    cores = os.cpu_count() or 1
    with tempfile.TemporaryDirectory() as folder, ExitStack() as running:
        contact = Path(folder, "scheduler.json")
        common = [f"--scheduler-file={contact}", "--host=127.0.0.1", "--no-dashboard"]
        common.append("--dashboard-address=127.0.0.1:0")
        roles = [["scheduler", "--port=0"], ["worker", f"--nworkers={cores}", "--nthreads=1"]]
        for role in roles:
            command = [sys.executable, "-m", "dask", *role, *common]
            process = running.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            running.callback(process.terminate)
        with Client(scheduler_file=contact) as client:
            client.wait_for_workers(cores)
        yield json.loads(contact.read_text())["address"]


def cluster_cpu_seconds() -> float:
    """Between commands, the cluster's processes are this one's only descendants."""
    times = [process.cpu_times() for process in psutil.Process().children(recursive=True)]
    return sum(time.user + time.system for time in times)


def _with_more_cpu(cost: Cost, seconds: float) -> Cost:
    return replace(cost, cpu_seconds=cost.cpu_seconds + seconds)


def _figures(cost: Cost, baseline: Cost | None) -> tuple[str, ...]:
    growth = f"{cost.seconds / baseline.seconds:.2f}" if baseline else ""
    return f"{cost.seconds:,.1f}", f"{cost.cpu_seconds:,.1f}", f"{cost.megabytes:,.0f}", growth


def main() -> None:
    parts = {part.__name__: part for part in (fit, titles, streaming, thesaurus, schedulers)}
    arguments = parser_with_work(__doc__)
    arguments.add_argument("--part", action="append", choices=parts, help="default: all")
    arguments.add_argument("--model", type=Path, help="a model of the 45,000 training documents")
    arguments.add_argument("--shrink", type=int, default=1, help="divide every size by this")
    given = arguments.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    files = Files(given.data / "eurlex57k", finna(given), given.work, given.model, given.shrink)
    files.fit(files.real("train", 100), files.work / "model-100")  # compiles any missing kernels
    for part in given.part or parts:
        parts[part](files)


if __name__ == "__main__":
    main()
