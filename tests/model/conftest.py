import blosc
import pytest

from mltc_toolkit import Classifier, read_documents
from mltc_toolkit.core.registry import registry


@pytest.fixture(scope="session")
def corpus(examples):
    return list(read_documents(examples / "documents.jsonl"))


@pytest.fixture(scope="session")
def saved(corpus, examples, tmp_path_factory):
    """A small model of the default method. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("saved") / "model"
    Classifier(thesaurus=examples / "thesaurus.ttl", jobs=1).fit(corpus[:40]).save(folder)
    return folder


@pytest.fixture(autouse=True)
def _forget_passed_classes():
    yield
    if registry.passed:
        registry.__init__()


@pytest.fixture(scope="session")
def stored_bytes():
    """All that a model folder holds, decompressed."""

    def read(folder):
        parts = (blosc.decompress(path.read_bytes()) for path in sorted(folder.glob("*.blosc")))
        return b"".join([(folder / "manifest.json").read_bytes(), *parts])

    return read
