import json
import tarfile
from datetime import UTC, datetime
from pathlib import Path

import pytest

from mltc_toolkit import Classifier, __version__


@pytest.fixture
def fit(cli, examples):
    lines = (examples / "documents.jsonl").read_text().splitlines(keepends=True)
    Path("old.jsonl").write_text("".join(lines[:30]))
    Path("new.jsonl").write_text("".join(lines[30:34]))
    options = "--method", "ltr-lean", "--thesaurus", examples / "thesaurus.ttl"
    return lambda *more: cli("fit", "old.jsonl", *options, *more)


def test_it_tells_a_models_history(cli, fit, examples, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    plugin = "--plugin", examples / "name_in_title.py"
    fit("-o", "m", *plugin, "--option", "features=lean,name-in-title", "--option", "bm25.b=0.5")
    found = json.loads(cli("info", "m", "--json").out)
    assert (found["format"], found["method"], found["languages"]) == (3, "ltr-lean", ["en"])
    assert found["size"] == sum(path.stat().st_size for path in Path("m").iterdir())
    assert found["options"]["bm25"]["b"] == 0.5 and found["plugins"] == ["name_in_title.py"]
    assert found["fit"]["thesaurus"]["file"] == "thesaurus.ttl"
    assert not found["scores_are_old"]
    fitted = f"1970-01-02T00:00:00+00:00, by version {__version__}, with 30 documents"
    assert fitted in cli("info", "m").out and "are old" not in cli("info", "m").out

    monkeypatch.delenv("SOURCE_DATE_EPOCH")
    before = datetime.now(UTC).replace(microsecond=0)
    cli("update", "m", "new.jsonl", "--remove", "doc-001", *plugin)
    shown = cli("info", "m").out
    assert fitted in shown and "with 4 documents, 1 removed" in shown
    assert "These are old: the model has had 1 update since" in shown
    (update,) = json.loads(cli("info", "m", "--json").out)["updates"]
    assert before <= datetime.fromisoformat(update["time"]) <= datetime.now(UTC)


def test_only_the_time_differs_between_two_fits(fit, monkeypatch):
    for name, time in ("a", "0"), ("b", "0"), ("c", "60"):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", time)
        fit("-o", name)
    a, b, c = ({path.name: path.read_bytes() for path in Path(name).iterdir()} for name in "abc")
    assert a == b and [name for name in a if a[name] != c[name]] == ["manifest.json"]
    assert Classifier.load("c").provenance_.modified == datetime.fromtimestamp(60, UTC)


def test_a_format_1_model_recorded_less(cli):
    with tarfile.open(Path(__file__).parents[1] / "compatibility/format-1.tar.xz") as packed:
        packed.extractall(filter="data")
    shown = cli("info", "models/stack").out
    assert "in format 1" in shown and "at an unrecorded time, by version 0.1.0" in shown
    assert Classifier.load("models/stack").provenance_.modified is None
    assert "no such model" in cli("info", "absent", status=2).err
