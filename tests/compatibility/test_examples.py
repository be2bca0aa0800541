"""The code that release 0.1.0 documented runs unchanged.

`release/` holds that release's example plugins, and in `pages/` the code blocks of its README and
manual. Nothing in it is ever edited. The files that the pages only name are made up here.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import httpx
import openpyxl
import pytest
from threadpoolctl import threadpool_limits

from mltc_toolkit.java.installation import ranklib_missing
from mltc_toolkit.registry import registry
from mltc_toolkit.testing import check

RELEASE = Path(__file__).parent / "release"


def blocks(page):
    text = (RELEASE / f"pages/{page}.txt").read_text()
    return re.findall(r"^```(\w*)\n(.*?)^```", text, re.S | re.M)


def commands(code):
    lines = code.replace("\\\n", " ").splitlines()
    return [shlex.split(line)[1:] for line in lines if line.startswith("mltc-toolkit ")]


def write_lines(name, lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines))


@pytest.fixture
def records(cli, examples, monkeypatch):
    """The working folder gets a short `examples/`."""
    shutil.copytree(examples, "examples")
    lines = (examples / "documents.jsonl").read_text().splitlines()[:60]
    write_lines("examples/documents.jsonl", lines)
    monkeypatch.syspath_prepend(Path.cwd())
    yield list(map(json.loads, lines))
    registry.__init__()


@pytest.fixture
def run_page(cli, records, capsys):
    """Runs a page's blocks in order, but for lines that have a word of `without`."""

    def run(page, without=()):
        printed, names = [], {}
        for language, code in blocks(page):
            if any(word in code for word in without) and language == "python":
                continue
            if file := re.match(r"# (\w+\.py)\n", code):
                Path(file[1]).write_text(code)
            elif language == "python":
                with threadpool_limits(1):
                    exec(code, names)
                printed.append(capsys.readouterr().out)
            for arguments in commands(code):
                if not {"serve", *without} & set(arguments):
                    printed.append(cli(*arguments).out)
                    if "-o" in arguments:
                        assert Path(arguments[arguments.index("-o") + 1]).stat().st_size
        return printed

    return run


@pytest.fixture
def stages(cli, records):
    """The parts, feature files and runs that the pages on single stages start from."""
    lines = list(map(json.dumps, records))
    write_lines("profiles.jsonl", lines[:30])
    for part, own in {"train": lines[30:40], "dev": lines[40:50], "test": lines[50:]}.items():
        write_lines(f"{part}.jsonl", own)
        cli("extract", f"{part}.jsonl", "--profiles", "profiles.jsonl", "-o", f"{part}.letor")
        cli("rank", f"{part}.letor", "--feature", "bm25:text:label-text", "-o", f"{part}.trec")


def test_the_readme(run_page):
    *_, explained, printed = run_page("readme")
    assert "explanation" in explained and "ferries" in printed


def test_the_python_page(run_page):
    predicted, suggested = run_page("python")
    assert "ferries" in predicted and len(suggested.splitlines()) == 15


def test_the_tutorial(run_page):
    assert "P@3" in run_page("tutorial")[-1]


def test_the_config_file(cli, records):
    Path("fit.toml").write_text(blocks("commands")[0][1])
    cli("fit", "examples/documents.jsonl", "--config", "fit.toml", "-o", "model")
    assert "new-005" in cli("predict", "model", "examples/new-documents.jsonl").out


def test_the_plugins_page(cli, run_page):
    assert "new-005" in run_page("plugins")[-1]
    Path("sample").write_text("__label__cod __label__ports Fish was landed\nNo label\n")
    cli("convert", "sample", "--plugin", "fasttext_format.py", "-o", "sample.qrels")
    assert sorted(Path("sample.qrels").read_text().splitlines()) == ["1 0 cod 1", "1 0 ports 1"]
    exec(Path("test_early.py").read_text() + "\ntest_contract()", {})


@pytest.mark.parametrize(
    "code",
    [code for _, code in blocks("plugins") if "@hookimpl" in code],
    ids=lambda c: c.split()[1],
)
def test_a_documented_plugin_keeps_its_contract(records, code):
    Path("old.py").write_text(code)
    Path("sample").write_text("__label__cod __label__ports Fish was landed\nNo label\n")
    registry.add_file(Path("old.py"))
    kind = re.search(r"def register_(\w+)s\(", code)[1]
    names = re.findall(r'^    name = "(.*)"', code, re.M)
    assert names
    for name in names:
        assert registry.provider(kind, name) == "old.py"
        check(registry.get(kind, name), samples=["sample"])


def test_the_single_file_plugin(cli, records):
    plugin = "--plugin", RELEASE / "examples/name_in_title.py"
    options = "--option", "features=name-in-title", "--option", "iterations=0"
    corpus = "examples/documents.jsonl", "--thesaurus", "examples/thesaurus.ttl"
    cli("fit", *corpus, *plugin, "--method", "ltr", *options, "-o", "model")
    write_lines("new.jsonl", ['{"title": "More BUSES"}'])
    found = json.loads(cli("predict", "model", "new.jsonl", *plugin, "--top", 1).out)
    assert found["labels"][0]["id"] == "buses"


def test_the_plugin_package(run_page, monkeypatch):
    package = Path(shutil.copytree(RELEASE / "plugins", "plugins"), "mltc-example").resolve()
    # What pip would install, less the copying.
    points = tomllib.loads((package / "pyproject.toml").read_text())["project"]["entry-points"]
    (record := package / "mltc_example-0.1.0.dist-info").mkdir()
    write_lines(record / "METADATA", ["Name: mltc-example", "Version: 0.1.0"])
    entries = [f"{name} = {module}" for name, module in points["mltc_toolkit"].items()]
    write_lines(record / "entry_points.txt", ["[mltc_toolkit]", *entries])
    monkeypatch.syspath_prepend(package)
    modules = {name: each for name, each in sys.modules.items() if "mltc_example" in name}
    try:
        for name in modules:  # today's version of the package
            del sys.modules[name]
        registry.__init__()
        assert " 13:" in run_page("mltc-example")[0]
        for entry in ("source/ris", "scorer/tf-idf", "feature/length-fit"):
            check(registry.get(*entry.split("/")), samples=[package / "sample.ris"])
    finally:
        for name in [name for name in sys.modules if "mltc_example" in name]:
            del sys.modules[name]
        sys.modules.update(modules)


def test_the_pages_on_single_stages(run_page, stages):
    shutil.copy("test.trec", "baseline.trec")
    run_page("rankers")
    shutil.copy("test.run", "new.trec")
    assert "MAP" in run_page("evaluation")[0]
    run_page("propagation")
    assert all(" Q0 " in printed for printed in run_page("thresholds"))


def test_outside_rankers(run_page, stages):
    pytest.importorskip("xgboost")
    run_page("outside-rankers", without=["ranklib.scores"])


def test_ranklib(run_page, stages):
    if ranklib_missing():
        pytest.skip("run `make java` for the tests on Java")
    run_page("java")


def test_annifs_files(run_page, records):
    shutil.copy("examples/thesaurus.ttl", "yso.ttl")
    rows = (
        [" ".join(r["text"].split()), *(f"<{label}>" for label in r["labels"])] for r in records
    )
    write_lines("train.tsv", (f"{text}\t{' '.join(labels)}" for text, *labels in rows))
    write_lines("article.txt", [records[0]["text"]])
    assert "explanation" in run_page("annif")[-1]


def test_conversions(run_page, records):
    shutil.copy("examples/thesaurus.ttl", "subjects.ttl")
    book = openpyxl.Workbook()
    for row in [["text", "labels"], *([r["text"], r["labels"][0]] for r in records[:5])]:
        book.active.append(row)
    book.save("catalogue.xlsx")
    write_lines("export.csv", ["Kurztext,Volltext,Thema", "Die Fähre,fährt,Verkehr"])
    assert json.loads(run_page("inputs")[-1])["labels"] == ["Verkehr"]


def test_worker_processes(cli, records):
    cli("fit", "examples/documents.jsonl", "--method", "bm25-titles", "-o", "model")
    cli("convert", "examples/new-documents.jsonl", "-o", "archive.jsonl.gz")
    cli(*commands(blocks("scaling")[0][1])[0])
    assert Path("labels.jsonl").read_text() == cli("predict", "model", "archive.jsonl.gz").out


def test_label_sets(run_page):
    labels = "".join(f'<label name="{name}"></label>' for name in "abc")
    write_lines(
        "bibtex.xml", [f'<labels xmlns="http://mulan.sourceforge.net/labels">{labels}</labels>']
    )
    header = ["@relation bibtex", *(f"@attribute {name} {{0,1}}" for name in "xyzabc"), "@data"]
    rows = [",".join(f"{number % 7 + 1:03b}" * 2) for number in range(42)]
    write_lines("bibtex-train.arff", header + rows)
    write_lines("bibtex-test.arff", header + rows[:7])
    assert "1.0000" in run_page("label-sets")[2]


def test_the_study(cli, records):
    """Its first command differs only in taking longer, and tests/experiments runs that."""
    for _, code in blocks("study")[1:]:
        printed = cli(*commands(code)[0]).out
    assert "nDCG@5" in printed


def test_the_server(cli, records, monkeypatch, capsys):
    (_, start), (_, update), (_, client) = blocks("serve")
    fit, serve = commands(start)
    cli(*fit)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    command = [sys.executable, "-m", "mltc_toolkit", *serve, "--port", "0"]
    environment = os.environ | {"XDG_DATA_HOME": str(Path.cwd())}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            address = re.search(r"127\.0\.0\.1:\d+", server.stdout.readline())[0]
            exec(client.replace("127.0.0.1:5000", address), {})
            assert "ferries" in capsys.readouterr().out
            with httpx.Client(base_url=f"http://{address}/v1/", timeout=60) as api:
                for route in ("", "projects", "projects/news", "vocabs", "openapi.json", "ui/"):
                    assert api.get(route).status_code == 200, route
                text = {"text": "The ferry fare rises.", "metadata": {"title": "Dearer tickets"}}
                assert api.post("projects/news/explain", json=text).json()["results"]
                batch = api.post("projects/news/suggest-batch", json={"documents": [text]})
                assert batch.json()[0]["results"]
        finally:
            server.terminate()
    write_lines("news-reviewed.jsonl", ['{"id": "r1", "text": "A ferry", "labels": ["ferries"]}'])
    assert "1 added" in cli(*commands(update)[0]).err
