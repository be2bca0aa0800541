import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from itertools import combinations
from urllib.parse import quote

import httpx
import pymarc
import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect, sync_playwright

from mltc_toolkit import Classifier, Concept, Document, Policy, Thesaurus, read_documents
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.server.app import create_app
from mltc_toolkit.server.limits import Limits
from mltc_toolkit.server.reloading import Projects
from mltc_toolkit.server.reviews.access import Access
from mltc_toolkit.server.reviews.database import Database
from mltc_toolkit.server.workers import Lanes

TOPICS = "http://example.org/topics/"
#: These keep Chromium from calling its makers.
OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
expect.set_options(timeout=60_000)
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
            Concept(id="bread", label="Leipä", definition="Uunissa paistettu"),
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
def projects(models):
    return Projects([models / "news"], Policy)


async def on_this_thread(job, *arguments):
    return job(*arguments)


@pytest.fixture(scope="session")
def app_for():
    """Makes a client of an app in this process. It has no worker, which is slow to start."""

    def make(projects, reviews):
        app = create_app(
            projects,
            Database(reviews),
            settings=Settings(jobs=1),
            limits=Limits(request_bytes=10**6, upload_bytes=10**6, timeout=30),
            access=Access(is_private=True),
            hosts=None,
            origins=[],
            learns=True,
            logs=False,
        )
        app.state.workers = Lanes(1)
        app.state.workers.run_apart = on_this_thread
        return TestClient(app, "http://localhost/v1/")

    return make


class Reviewer:
    def __init__(self, api, name, project="news"):
        self.api, self.name, self.root = api, name, f"projects/{project}/reviews/"

    def __call__(self, method, path, status=None, **how):
        headers = {"x-reviewer": quote(self.name)}
        response = self.api.request(method, self.root + path, headers=headers, **how)
        assert response.status_code == status if status else response.is_success, response.text
        return response

    def upload(self, name, content, status=None, **query):
        return self(
            "POST", "batches", status, params={"name": name, **query}, content=content
        ).json()

    def upload_documents(self, documents):
        return self.upload("records.jsonl", "\n".join(map(json.dumps, documents)))["batch"]["id"]

    def records(self, batch, **query):
        return self("GET", f"batches/{batch}/records", params=query).json()["records"]

    def next(self, batch, **query):
        return self("POST", f"batches/{batch}/next", params=query).json()["record"]

    def paste(self, **fields):
        return self("POST", "records", json=fields).json()["record"]

    def judge(self, record, label, verdict, **more):
        sent = [{"label": label, "verdict": verdict, **more}]
        review = self("POST", f"records/{record}/verdicts", json=sent).json()
        return next(one for one in review["labels"] if label in (one["id"], one["uri"]))

    def finish(self, record, *accepted):
        for label in accepted:
            self.judge(record, label, "accept")
        self("POST", f"records/{record}/finish")

    def download(self, batch, **query):
        return self("GET", "download", params={**({"batch": batch} if batch else {}), **query})

    def downloaded(self, batch=None, **query):
        return list(map(json.loads, self.download(batch, **query).iter_lines()))


@pytest.fixture(scope="session")
def reviewer():
    """Makes someone who calls the review routes."""
    return Reviewer


@pytest.fixture(scope="session")
def marc_record():
    def make(identifier, title, *subjects):
        def field(tag, **subfields):
            parts = [pymarc.Subfield(code.strip("_"), value) for code, value in subfields.items()]
            return pymarc.Field(tag, pymarc.Indicators(" ", "4"), parts)

        record = pymarc.Record(force_utf8=True)
        record.add_field(pymarc.Field("001", data=identifier), field("245", a=title))
        record.add_field(*(field("650", a=name.title(), _0=TOPICS + name) for name in subjects))
        return record.as_marc()

    return make


@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("MLTC_CHROMIUM") or shutil.which("chromium")
    if not program:
        pytest.skip("put chromium on PATH, or name it in MLTC_CHROMIUM, to run the browser tests")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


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
