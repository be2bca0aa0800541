"""plugins/mltc-embeddings, installed by pip and run on a real model."""

import importlib
import json
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mltc_toolkit import Classifier, Concept, Document, MltcError, Thesaurus, read_run
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.evidence.extraction.extractor import Extractor
from mltc_toolkit.testing import check, samples
from mltc_toolkit.training.set import TrainingSet

MODEL = "Xenova/all-MiniLM-L6-v2"
#: The quickest, and the one whose numbers would depend on the batch.
QUANTIZED = "onnx/model_quantized.onnx"
OPTIONS = {"embeddings.model": MODEL, "embeddings.file": QUANTIZED}


@pytest.fixture(scope="module", autouse=True)
def site(install):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder := install("mltc-embeddings"))
        yield folder


@pytest.fixture(scope="module")
def encoders(site):
    """The plugin's encoder module, once the model is here."""
    for package in ("onnxruntime", "tokenizers", "huggingface_hub"):
        pytest.importorskip(package, reason=f"install {package} to test the embeddings")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        for file in ("tokenizer.json", "onnx/model.onnx", QUANTIZED):
            try_to_load_from_cache(MODEL, file) or hf_hub_download(MODEL, file)
    except OSError as error:
        pytest.skip(f"{MODEL} cannot be fetched: {error}")
    return importlib.import_module("mltc_embeddings.encoder")


@pytest.fixture
def runs(encoders, monkeypatch):
    """The token ids of every text that reaches the encoder, from an empty cache of 3 on."""
    monkeypatch.setattr(encoders, "_REMEMBERED", 3)
    encoders._shared.cache_clear()
    seen, run = [], encoders.Encoder._run
    monkeypatch.setattr(
        encoders.Encoder, "_run", lambda self, ids: (seen.append(tuple(ids)), run(self, ids))[1]
    )
    yield seen
    encoders._shared.cache_clear()


@pytest.fixture
def folder(encoders, tmp_path):
    (folder := tmp_path / "encoder").mkdir()
    shutil.copy(encoders._locate(MODEL, "tokenizer.json"), folder)
    shutil.copy(encoders._locate(MODEL, QUANTIZED), folder / "model.onnx")
    return folder


@given(st.integers(0, 1000), st.integers(1, 40), st.integers(1, 50))
def test_the_search_is_exact(seed, rows, count):
    from mltc_embeddings.vectors import nearest, unit

    random = np.random.default_rng(seed)
    among = unit(random.normal(size=(10, 384)))[random.integers(0, 10, rows)]  # with ties
    queries = unit(random.normal(size=(3, 384)))
    exact = queries.astype(np.int64) @ among.astype(np.int64).T
    places, values = nearest(queries, among, count)
    assert np.array_equal(places, np.argsort(-exact, axis=1, kind="stable")[:, :count])
    assert np.array_equal(values * 2048**2, np.take_along_axis(exact, places, axis=1))


def test_it_imports_only_the_public_module_and_starts_light(site):
    for path in site.glob("mltc_embeddings/*.py"):
        text = path.read_text()
        assert text.count("from mltc_toolkit") == text.count("from mltc_toolkit.plugin import")
    code = "import sys, mltc_embeddings; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=site).returncode == 0


def test_similarities_are_those_that_sentence_transformers_documents(encoders):
    encoder = encoders.Encoder(MODEL, "onnx/model.onnx", 128, "mean")
    texts = "The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."
    first, second, third = (encoder.embed(text) / 2048 for text in texts)
    found = first @ second, first @ third, second @ third
    assert found == pytest.approx((0.6660, 0.1046, 0.1411), abs=0.001)


@pytest.mark.parametrize("kind", ["feature", "retriever"])
def test_it_keeps_the_contract(encoders, kind):
    check(registry.get(kind, "embeddings"), options=OPTIONS)


def test_the_retriever_finds_by_meaning_for_other_features(encoders):
    settings = Settings(options=registry.options(OPTIONS | {"proposals": 1}, ["retriever"]))
    extractor = Extractor(["popularity"], settings, retrievers=["embeddings"], fill=False)
    extractor.fit(TrainingSet.of(samples.TRAINING, samples.THESAURUS, settings))
    labels = extractor.batch([Document(title="Hives, swarms and pollen")]).labels
    unused = labels[extractor.training.popularity[labels] == 0]
    assert [samples.THESAURUS.ids[label] for label in unused] == ["bees"]


def test_a_model_of_the_first_release_gives_its_labels(encoders, root, tmp_path):
    with tarfile.open(root / "tests/compatibility/format-1-embeddings.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    then = read_run(tmp_path / "run.trec")
    now = Classifier.load(tmp_path / "model").suggest(tmp_path / "documents.jsonl", top=3)
    for row, found in enumerate(now):
        scores = {label.id: label.score for label in found.labels}
        assert scores == pytest.approx(then.ranking(row), abs=0.01)


def test_it_proposes_by_meaning_and_updates_as_a_new_fit(encoders):
    settings = Settings(options=registry.options(OPTIONS | {"proposals": 1}, ["feature"]))
    extractor, fresh = (Extractor(["embeddings"], settings, normalization="none") for _ in range(2))
    extractor.fit(TrainingSet.of(samples.TRAINING, samples.THESAURUS, settings))
    hives = [Document(id="a", title="Hives, swarms and pollen")]
    batch, feature = extractor.batch(hives), extractor.features["embeddings"]
    proposed = feature.propose(batch).toarray()[0]
    unused = [label for label in np.flatnonzero(proposed) if not batch.profiles.popularity[label]]
    assert [samples.THESAURUS.ids[label] for label in unused] == ["bees"]

    thesaurus = samples.CHANGED_THESAURUS
    extractor = extractor.updated(
        *extractor.training.updated(samples.ADDED, samples.REMOVED, thesaurus)
    )
    gone = {*samples.REMOVED, *(d.id for d in samples.ADDED)}
    corpus = [*(d for d in samples.TRAINING if d.id not in gone), *samples.ADDED]
    fresh.fit(TrainingSet.of(corpus, thesaurus, settings))
    together = extractor.table(samples.NEW).values
    assert np.array_equal(together, np.vstack([fresh.table([one]).values for one in samples.NEW]))

    batch = extractor.batch([Document(id="b", title="Angling for salmon")])
    similar = feature.explain(batch, thesaurus.index["fishing"]).documents
    labels = {document.id: document.labels for document in corpus}
    assert len(similar) == 3 and all("fishing" in labels[document.id] for document in similar)


def test_no_text_is_embedded_twice(runs, tmp_path):
    options = OPTIONS | {"features": "strong,embeddings", "retrievers": "strong,embeddings"}
    classifier = Classifier(thesaurus=samples.THESAURUS, options=options, jobs=1)
    classifier.fit(samples.TRAINING).save(tmp_path / "model")
    assert len(runs) == len(set(runs)) > 60


def test_an_update_embeds_only_what_is_new(encoders, runs, tmp_path):
    options = OPTIONS | {"features": "embeddings"}
    classifier = Classifier("ltr", thesaurus=samples.THESAURUS, options=options)
    classifier.fit(samples.TRAINING).save(tmp_path / "model")
    encoders._shared.cache_clear()
    loaded = Classifier.load(tmp_path / "model")
    runs.clear()
    concepts = Thesaurus.from_concepts([*samples.CONCEPTS, Concept(id="ferries", label="Boats")])
    loaded.update([samples.FERRY], thesaurus=concepts)
    assert len(runs) == 2


def test_the_cache_is_bounded(encoders, runs):
    encoder = encoders.Encoder(MODEL, QUANTIZED, 8, "mean")
    runs.clear()
    for text in "abcadaeb":
        encoder.embed(text)
    assert len(runs) == 6 and len(encoder._recent) == 3


def test_the_commands_with_a_folder(cli, folder, examples, monkeypatch):
    options = "--option", "features=lean,embeddings", "--option", f"embeddings.model={folder}"
    lines = (examples / "documents.jsonl").read_text().splitlines(keepends=True)
    Path("some.jsonl").write_text("".join(lines[:40]))
    cli("fit", "some.jsonl", "--method", "ltr", *options, "-o", "model")
    found = cli("predict", "model", examples / "new-documents.jsonl", "--explain", "--top", 3).out
    labels = [label for line in found.splitlines() for label in json.loads(line)["labels"]]
    assert len(labels) == 15 and any(label["explanation"]["documents"] for label in labels)
    # Another probe's vector stands for another encoder's.
    monkeypatch.setattr("mltc_embeddings.space._PROBE", "Taxes on tobacco")
    assert "has changed since" in cli("predict", "model", "some.jsonl", status=2).err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": ""}, "needs a model: --option embeddings.model=NAME"),
        ({"model": "no/such/folder"}, "is not a folder"),
        ({"file": "absent.onnx"}, "has no absent.onnx"),
        ({"file": "tokenizer.json"}, "cannot be read"),
        ({"tokens": 600}, "lower embeddings.tokens"),
    ],
)
def test_mistakes_get_a_message(options, message, folder):
    settings = Settings(options={"feature/embeddings": {"model": str(folder)} | options})
    with pytest.raises(MltcError, match=message):
        Extractor(["embeddings"], settings).fit(
            TrainingSet.of(samples.TRAINING, samples.THESAURUS, settings)
        )
