"""What a release stored opens in every later one. The archives here are never regenerated."""

import json
import tarfile
from pathlib import Path

import pytest

from mltc_toolkit import Classifier, read_documents
from mltc_toolkit.core.registry import registry

ARCHIVES = sorted(Path(__file__).parent.glob("format-*.tar.xz"))


def members(kind):
    for archive in ARCHIVES:
        with tarfile.open(archive) as packed:
            names = {
                Path(name).parts[1] for name in packed.getnames() if name.startswith(f"{kind}/")
            }
        yield from (pytest.param(archive.name, name) for name in sorted(names))


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    root = tmp_path_factory.mktemp("stored")
    for archive in ARCHIVES:
        with tarfile.open(archive) as packed:
            packed.extractall(root / archive.name, filter="data")
    return root


def scores(run):
    return {(f[0], f[2]): float(f[4]) for f in map(str.split, run.splitlines())}


def plugins(root):
    return tuple(word for path in sorted(root.glob("*.py")) for word in ("--plugin", path))


def test_every_method_has_a_stored_model_of_the_newest_archive():
    methods = {
        m for m in registry.components("method") if registry.provider("method", m) == "built-in"
    }
    stored = [member.values for member in members("models")]
    assert methods <= {name for archive, name in stored if archive == ARCHIVES[-1].name}


@pytest.mark.parametrize(("archive", "method"), list(members("models")))
def test_a_model_predicts_what_it_did(cli, stored, archive, method):
    root = stored / archive
    arguments = ("predict", root / "models" / method, root / "documents.jsonl")
    arguments += plugins(root)
    found = scores(cli(*arguments, "--format", "trec").out)
    assert found == pytest.approx(scores((root / "runs" / method).read_text()), abs=1e-4)
    explained = map(json.loads, cli(*arguments, "--explain").out.splitlines())
    assert sum("explanation" in label for d in explained for label in d["labels"]) == len(found) > 0


@pytest.mark.parametrize(
    ("archive", "method"),
    [member for member in members("models") if member.values[1].startswith(("stack", "ltr"))],
)
def test_a_model_can_still_be_updated(cli, stored, archive, method):
    root = stored / archive
    documents = root / "documents.jsonl", *plugins(root)
    result = cli("update", root / "models" / method, *documents, "-o", "new")
    assert "5 added, 0 replaced" in result.err
    assert "0 added, 5 replaced" in cli("update", "new", *documents).err
    before = scores((root / "runs" / method).read_text())
    after = scores(cli("predict", "new", *documents, "--format", "trec").out)
    assert after != before and {key[0] for key in after} == {key[0] for key in before}


@pytest.mark.parametrize(("archive", "method"), list(members("models")))
def test_a_model_saved_in_todays_format_predicts_the_same(cli, stored, archive, method):
    root = stored / archive
    for path in root.glob("*.py"):
        registry.add_file(path)
    Classifier.load(root / "models" / method).save("new")
    run = cli("predict", "new", root / "documents.jsonl", "--format", "trec").out
    assert scores(run) == pytest.approx(scores((root / "runs" / method).read_text()), abs=1e-4)


@pytest.mark.parametrize("method", ["stack", "ltr"])
def test_a_loaded_model_reads_files_and_can_be_fitted_again(stored, examples, method):
    root = stored / "format-1.tar.xz"
    model = Classifier.load(root / "models" / method)
    assert all(model.predict(root / "documents.jsonl"))
    model.fit(list(read_documents(examples / "documents.jsonl"))[:40])
    assert model.score(root / "documents.jsonl") > 0.2


@pytest.mark.parametrize(("archive", "ranker"), list(members("rankers")))
def test_a_ranker_ranks_its_feature_file_as_it_did(cli, stored, archive, ranker):
    root = stored / archive
    found = scores(cli("rank", root / "features.letor", "--model", root / "rankers" / ranker).out)
    assert found == pytest.approx(scores((root / "runs" / ranker).read_text()), abs=1e-6)
