import json
import os
import re
import subprocess
import sys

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
    """`news` has probabilities. `odd` has raw scores, Finnish words and markup in its names."""
    folder = tmp_path_factory.mktemp("models")
    news = Classifier(thesaurus=examples / "thesaurus.ttl", jobs=1)
    news.fit(read_documents([examples / "documents.jsonl"])).save(folder / "news")
    thesaurus = Thesaurus.from_concepts(
        [
            Concept(id="top", label=f"Top {MARKUP}"),
            Concept(id="ice", label=f"Jää {MARKUP}", parents=("top",), notation="55.1"),
            Concept(id="tree", label="Metsä", synonyms=(MARKUP,), parents=("top",)),
            Concept(id="bread", label="Leipä"),
        ]
    )
    texts = {"ice": "jää talvi järvi", "tree": "metsä kuusi mänty", "bread": "leipä ruis uuni"}
    documents = [
        Document(id=f"{label}{n}", title=MARKUP, text=text, labels=(label,))
        for n in range(8)
        for label, text in texts.items()
    ]
    odd = Classifier("ltr", thesaurus=thesaurus, language="fi", options={"ltr.iterations": 0})
    odd.fit(documents).save(folder / "odd")
    return folder


@pytest.fixture(scope="session")
def url(models):
    """The address of a real `serve` process, with a 2 MB limit on requests."""
    command = [sys.executable, "-m", "mltc_toolkit", "serve", "news", "odd", "--port", "0"]
    command += ["--max-request", "2", "--allow-host", "Labels.example"]
    command += ["--allow-origin", "https://catalogue.example/", "--quiet"]
    pipe = subprocess.PIPE
    with (
        pytest.MonkeyPatch.context() as patch,
        subprocess.Popen(command, cwd=models, stdout=pipe, stderr=pipe, text=True) as server,
    ):
        patch.setitem(os.environ, "no_proxy", "127.0.0.1")
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())
            assert address, server.stderr.read()
            yield address[0]
        finally:
            server.terminate()
        assert server.communicate(timeout=30)[1] == ""


@pytest.fixture(scope="session")
def api(url):
    with httpx.Client(base_url=f"{url}v1/", timeout=60, trust_env=False) as client:
        yield client


@pytest.fixture(scope="session")
def new_documents(examples):
    lines = (examples / "new-documents.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]
