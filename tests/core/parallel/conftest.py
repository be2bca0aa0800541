import json
import sys
import time
from pathlib import Path

import pytest

from mltc_toolkit.cli.app import run
from mltc_toolkit.core.registry import registry

PROBES = Path(__file__).with_name("probes.py")


@pytest.fixture
def probes():
    registry.add_file(PROBES)
    yield sys.modules["mltc_plugin_probes"]
    registry.__init__()


@pytest.fixture(scope="session")
def until():
    def wait(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.05)

    return wait


@pytest.fixture(scope="session")
def commands(examples, tmp_path_factory):
    """`predict` and `extract` with a plugin's feature, each lacking only its documents."""
    folder = tmp_path_factory.mktemp("parallel")
    labelled, model = folder / "labelled.jsonl", folder / "model"
    labelled.write_bytes(b"\n".join((examples / "documents.jsonl").read_bytes().splitlines()[:60]))
    fit = ["fit", labelled, "--plugin", PROBES, "--option", "stack.features=strong,fuse", "-q"]
    with pytest.raises(SystemExit, match=r"^0$"):
        run([*map(str, fit), "--thesaurus", str(examples / "thesaurus.ttl"), "-o", str(model)])
    registry.__init__()
    extract = ["extract", "--profiles", labelled, "--features", "paper,fuse", "--candidates", 4]
    return {
        "predict": ["predict", model, "--top", 5, "--plugin", PROBES],
        "extract": [*extract, "--plugin", PROBES],
    }


@pytest.fixture
def documents(examples, tmp_path):
    """Writes four batches of documents. One in the third gets the title that is given."""

    def write(title="plain"):
        originals = (examples / "documents.jsonl").read_bytes().splitlines()
        records = [json.loads(originals[60 + n % 240]) | {"id": f"new-{n}"} for n in range(800)]
        records[600]["title"] = title
        path = tmp_path / "new.jsonl"
        path.write_text("\n".join(map(json.dumps, records)))
        return path

    return write
