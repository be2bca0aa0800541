"""plugins/mltc-embeddings, installed by pip and run on real encoders: `make install-encoder`."""

import importlib
import json
import re
import subprocess
import sys
import tarfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mltc_toolkit import Classifier, Concept, Document, MltcError, Thesaurus, read_run
from mltc_toolkit.core.registry import registry
from mltc_toolkit.testing import check, samples

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "paraphrase-multilingual-MiniLM-L12-v2"
NAMES = ["Beekeeping", "Railways", "Taxation", "Hospitals", "Fisheries", "Elections"]
HIVES = "The hives swarmed, so we harvested little honey."


@pytest.fixture(scope="module", autouse=True)
def site(install):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder := install("mltc-embeddings"))
        yield folder


@pytest.fixture(scope="module")
def encoders(site):
    pytest.importorskip("sentence_transformers", reason="run `make install-encoder`")
    return importlib.import_module("mltc_embeddings.encoder")


@pytest.fixture
def encoded(encoders, monkeypatch):
    """Every text that reaches an encoder."""
    texts = []
    encode = encoders.Encoder.encode

    def spy(self, given, *arguments, **keywords):
        texts.extend(text for text in given if text != encoders.PROBE)
        return encode(self, given, *arguments, **keywords)

    monkeypatch.setattr(encoders.Encoder, "encode", spy)
    return texts


@pytest.fixture
def folder(encoders, tmp_path):
    """An encoder as sentence-transformers saves it."""
    encoders.open_encoder(ENGLISH)._model.save(str(tmp_path / "encoder"), create_model_card=False)
    return tmp_path / "encoder"


def best(model, text):
    (found,) = model.suggest([text], top=1)
    return found.labels[0].id


@given(st.integers(0, 1000), st.integers(0, 40), st.integers(1, 50))
def test_the_search_is_exact(seed, rows, count):
    from mltc_embeddings.vectors import nearest, unit

    random = np.random.default_rng(seed)
    among = unit(random.normal(size=(10, 384)))[random.integers(0, 10, rows)]  # with ties
    queries = unit(random.normal(size=(3, 384)))
    exact = queries.astype(np.int64) @ among.astype(np.int64).T
    places, values = nearest(queries, among, count)
    assert np.array_equal(places, np.argsort(-exact, axis=1, kind="stable")[:, :count])
    assert np.array_equal(values * 2048**2, np.take_along_axis(exact, places, axis=1))


@given(st.sampled_from(["fares ", "x", "漁業", "ä\n\n"]), st.integers(0, 2000))
def test_passages_are_short_and_hold_the_whole_text(piece, repeats):
    from mltc_embeddings.passages import passages

    text = piece * repeats
    found = passages(text, 1000)
    assert "".join("".join(found).split()) == "".join(text.split())
    assert all(0 < len(passage.encode()) <= 500 for passage in found)
    assert passages(text, 2) == found[:1] + found[1:][-1:]


def test_it_imports_only_the_public_module_and_starts_light(site):
    for path in site.glob("mltc_embeddings/*.py"):
        text = path.read_text()
        assert text.count("from mltc_toolkit") == text.count("from mltc_toolkit.plugin import")
    code = "import sys, mltc_embeddings.feature; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=site).returncode == 0


def test_similarities_are_those_that_sentence_transformers_documents(encoders):
    texts = "The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."
    first, second, third = encoders.open_encoder(ENGLISH).encode(texts, cores=1) / 2048
    found = first @ second, first @ third, second @ third
    assert found == pytest.approx((0.6660, 0.1046, 0.1411), abs=0.001)


def test_it_keeps_the_contract(encoders, monkeypatch):
    """The contract fits many times on the same texts, so their vectors are remembered."""
    encode = encoders.Encoder.encode
    known = {}

    def remembering(self, texts, cores, **keywords):
        if new := [text for text in texts if text not in known]:
            known.update(zip(new, encode(self, new, cores=1), strict=True))
        return np.array([known[text] for text in texts])

    monkeypatch.setattr(encoders.Encoder, "encode", remembering)
    for kind in ("feature", "retriever"):
        check(registry.get(kind, "encoder"), options={"encoder.model": ENGLISH})


def test_names_and_definitions_serve_without_documents(encoders):
    model = Classifier(thesaurus=NAMES, encoder=ENGLISH).fit()
    assert model.predict([HIVES, ""]) == [["Beekeeping"], []]
    for defined in ("K7", "K8"):
        definitions = {"K7": "Cookery", "K8": "Cookery", defined: "Astronomy and outer space"}
        codes = [Concept(id=code, definition=text) for code, text in definitions.items()]
        model.update([], thesaurus=[*(Concept(id=name) for name in NAMES), *codes])
        assert best(model, "Telescopes found a comet beyond Jupiter.") == defined


def test_the_end_of_a_long_text_is_read(encoders):
    model = Classifier(thesaurus=NAMES, encoder=ENGLISH).fit()
    filler = "It was then agreed that the matter would be taken up again at some later time. " * 40
    (found,) = model.suggest([filler + 6 * f" {HIVES}"], top=1, explain=True)
    assert found.labels[0].id == "Beekeeping"
    assert HIVES in found.labels[0].explanation.passage
    assert best(model, filler + 6 * " Trawlers landed less cod and herring.") == "Fisheries"


def test_a_multilingual_encoder_crosses_languages(encoders):
    model = Classifier(thesaurus=NAMES, encoder=MULTILINGUAL).fit()
    texts = ["Der Zug hält nicht mehr an diesem Bahnhof.", "Potilaat odottavat leikkausta."]
    assert [best(model, text) for text in texts] == ["Railways", "Hospitals"]


def test_a_trained_model_encodes_each_text_once(encoded, tmp_path):
    documents = [replace(document, title="") for document in samples.TRAINING[:20]]
    model = Classifier(thesaurus=samples.THESAURUS, encoder=ENGLISH, jobs=1).fit(documents)
    assert len(encoded) == len(set(encoded)) >= len({document.text for document in documents})
    model.save(tmp_path / "model")
    loaded = Classifier.load(tmp_path / "model")
    assert loaded.encoder == ENGLISH
    among_others = next(loaded.suggest([HIVES, "Cod", samples.TRAINING[0].text], top=5))
    assert among_others.labels == next(model.suggest([HIVES], top=5)).labels
    assert best(loaded, HIVES) == "bees"

    encoded.clear()
    concepts = Thesaurus.from_concepts([*samples.CONCEPTS, Concept(id="ferries", label="Boats")])
    loaded.update(
        [Document(id="new", text="To the islands", labels=("ferries",))], thesaurus=concepts
    )
    assert set(encoded) == {"To the islands", "Boats"}


def test_the_commands_with_a_folder(cli, encoders, folder, examples, monkeypatch):
    lines = (examples / "documents.jsonl").read_text().splitlines(keepends=True)
    Path("some.jsonl").write_text("".join(lines[:15]))
    Path("new.jsonl").write_text(lines[15])
    cli("fit", "some.jsonl", "--method", "ltr", "--encoder", "encoder", "-o", "model")
    expected = cli("predict", "model", "new.jsonl", "--explain", "--top", 3).out
    explanations = [label["explanation"] for label in json.loads(expected)["labels"]]
    assert any("encoder" in each["features"] and each["documents"] for each in explanations)

    moved = folder.rename("moved")
    encoders._stored.cache_clear()
    assert f"'{folder}' cannot be loaded" in cli("predict", "model", "new.jsonl", status=2).err
    monkeypatch.setenv("MLTC_ENCODER", str(moved))
    assert cli("predict", "model", "new.jsonl", "--explain", "--top", 3).out == expected

    pooling = moved / "1_Pooling/config.json"
    pooling.write_text(pooling.read_text().replace('"mean"', '"cls"'))
    encoders._stored.cache_clear()
    assert "has changed since" in cli("predict", "model", "new.jsonl", status=2).err


@pytest.mark.parametrize("file", ["modules.json", "config.json"])
def test_an_encoders_own_code_is_not_run(folder, file):
    marker = folder / "was-run"
    (folder / "custom.py").write_text(f"open({str(marker)!r}, 'w').close()\nclass Model: ...\n")
    config = json.loads((folder / file).read_text())
    if file == "modules.json":
        config[0]["type"] = "custom.Model"
    else:
        config |= {"model_type": "custom", "auto_map": {"AutoConfig": "custom.Model"}}
    (folder / file).write_text(json.dumps(config))
    with pytest.raises(MltcError, match="needs no code of its own"):
        Classifier(thesaurus=NAMES, encoder=folder).fit()
    assert not marker.exists()


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"encoder": ""}, "Name the encoder"),
        ({"encoder": "/no/such/folder"}, "'/no/such/folder' cannot be loaded"),
        ({"encoder": ENGLISH, "method": "svm"}, "'svm' cannot use an encoder"),
        ({"encoder": ENGLISH, "stack__shareable": True}, "shareable model cannot have 'encoder'"),
        ({"options": {"features": "strong,embeddings"}}, "Use --encoder NAME"),
    ],
)
def test_mistakes_get_a_message(encoders, parameters, message):
    with pytest.raises(MltcError, match=message):
        Classifier(thesaurus=samples.THESAURUS, **parameters).fit(samples.TRAINING[:10])


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_stored_model_with_an_encoder_gives_its_labels(encoders, root, tmp_path, version):
    with tarfile.open(root / f"tests/compatibility/format-{version}-embeddings.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    then = read_run(tmp_path / "run.trec")
    Classifier.load(tmp_path / "model").save(tmp_path / "saved")
    model = Classifier.load(tmp_path / "saved")
    for row, found in enumerate(model.suggest(tmp_path / "documents.jsonl", top=3)):
        scores = {label.id: label.score for label in found.labels}
        assert scores == pytest.approx(then.ranking(row), abs=0.01)

    model.update(tmp_path / "documents.jsonl")
    for found in model.suggest(tmp_path / "documents.jsonl", top=1, explain=True):
        assert found.labels[0].explanation.documents[0].id == found.id


def test_the_manuals_cross_encoder_reranks(encoders, root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("thesaurus.ttl").write_bytes((root / "examples/thesaurus.ttl").read_bytes())
    Path("test.jsonl").write_text('{"id": "d", "text": "The ferry to the islands sails twice."}')
    Path("test.trec").write_text("d Q0 libraries 1 0.9 run\nd Q0 ferries 2 0.1 run\n")
    page = (root / "docs/runs.md").read_text()
    (code,) = (code for code in re.findall(r"```python\n(.*?)```", page, re.S) if "rerank" in code)
    exec(code, names := {})
    assert list(names["run"].ranking(0)) == ["ferries", "libraries"]
