import json
import re
import shutil
import signal
import subprocess
import sys
import time
from itertools import combinations

import httpx
import pytest

from mltc_toolkit import Classifier, Concept, Document, Thesaurus, read_documents

#: Label text that would run, or break the page, if it were taken for markup.
MARKUP = "<img src=x onerror=\"document.title='broken'\"> & <b>co</b>"


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def models(tmp_path_factory, examples):
    """`news` has probabilities. `odd` has raw scores, Finnish texts, Swedish names and markup."""
    folder = tmp_path_factory.mktemp("models")
    news = Classifier(thesaurus=examples / "thesaurus.ttl", jobs=1)
    news.fit(read_documents([examples / "documents.jsonl"])).save(folder / "news")
    thesaurus = Thesaurus.from_concepts(
        [
            Concept(id="top", label=f"Top {MARKUP}", names={"sv": ("Natur",)}),
            Concept(id="ice", label=f"Jää {MARKUP}", parents=("top",), notation="55.1"),
            Concept(
                id="tree",
                label="Metsä",
                synonyms=(MARKUP,),
                parents=("top",),
                names={"fi": ("Metsä", MARKUP), "sv": ("Skog", "granskog")},
            ),
            Concept(id="bread", label="Leipä"),
        ]
    )
    words = {
        "ice": "jää talvi järvi pakkanen lumi luistin avanto",
        "tree": "metsä kuusi mänty koivu oksa sammal käpy",
        "bread": "leipä ruis uuni taikina jauho hiiva kaura",
    }
    documents = []
    for n, (first, second) in enumerate(combinations(range(1, 7), 2)):
        for label, own in words.items():
            text = " ".join(own.split()[at] for at in (first, 0, second))
            title = "" if n else MARKUP
            documents.append(Document(id=f"{label}{n}", title=title, text=text, labels=(label,)))
    odd = Classifier("ltr", thesaurus=thesaurus, language="fi", options={"ltr.iterations": 0})
    odd.fit(documents).save(folder / "odd")
    return folder


class Server:
    """A real `serve` process on loopback. What it writes to standard error is in `log`."""

    def __init__(self, folder, *arguments):
        self.folder, self.log, self.port = folder, folder / "log", 0
        self._arguments = [*map(str, arguments), "--reviews", "reviews.sqlite"]

    def start(self):
        """After the first time, on the same port."""
        command = [sys.executable, "-m", "mltc_toolkit", "serve", *self._arguments]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [*command, "--port", str(self.port)],
                cwd=self.folder,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        address = re.search(r"http://127\.0\.0\.1:(\d+)/", self.process.stdout.readline())
        assert address, self.log.read_text()
        self.url, self.port = address[0], int(address[1])
        self.api = httpx.Client(base_url=f"{self.url}v1/", timeout=120, trust_env=False)
        return self

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        self.process.communicate(timeout=60)

    __enter__ = start

    def __exit__(self, *error):
        self.stop()
        self.api.close()
        assert "Traceback" not in self.log.read_text()


@pytest.fixture(scope="session")
def server(models, tmp_path_factory):
    """The one that most tests share, with limits of 2 MB for requests and 3 MB for uploads."""
    flags = ["--max-request", 2, "--max-upload", 3, "--timeout", 6, "--learn"]
    flags += ["--allow-origin", "https://catalogue.example/"]
    folder = tmp_path_factory.mktemp("server")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "127.0.0.1")
        with Server(folder, models / "news", models / "odd", *flags) as running:
            yield running


@pytest.fixture
def own_server(models, tmp_path):
    """Makes a server that a test may stop, with a copy of `news` that it may change."""
    shutil.copytree(models / "news", tmp_path / "news")
    return lambda *flags: Server(tmp_path, "news", *flags)


@pytest.fixture(scope="session")
def url(server):
    return server.url


@pytest.fixture(scope="session")
def api(server):
    return server.api


@pytest.fixture(scope="session")
def wait_until():
    def wait(condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, "waited in vain"
            time.sleep(0.05)
        return result

    return wait


@pytest.fixture(scope="session")
def new_documents(examples):
    lines = (examples / "new-documents.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]
