import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from mltc_toolkit.cli.app import run
from mltc_toolkit.core.algebra.groups import offsets_of
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.formats.features.letor import write_letor

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_reviews(tmp_path_factory):
    """No server that a test starts may keep reviews in the user's real data folder."""
    os.environ["MLTC_REVIEWS"] = str(tmp_path_factory.mktemp("reviews") / "reviews.sqlite")


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora that MLTC_DATA names."""
    if not os.environ.get("MLTC_DATA"):
        pytest.skip("set MLTC_DATA to run the tests on real data")
    return Path(os.environ["MLTC_DATA"]).resolve()


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parent.parent / "examples"


@dataclass
class Result:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command in this process, inside tmp_path, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, status=0):
        capsys.readouterr()
        try:
            with pytest.raises(SystemExit) as stop:
                run([str(argument) for argument in arguments])
        finally:
            if registry.files:
                registry.__init__()  # a new process would not remember --plugin
        result = Result(stop.value.code or 0, *capsys.readouterr())
        assert result.status == status, result.err
        return result

    return invoke


@pytest.fixture(scope="session")
def make_table():
    def make(documents=40, seed=0):
        """Relevance follows the first two features. The rest are noise and a constant."""
        random = np.random.default_rng(seed)
        sizes = random.integers(8, 16, documents)
        values = random.random((sizes.sum(), 4), np.float32).round(3)
        values[:, 3] = 0
        merit = values[:, 0] + values[:, 1] + random.normal(0, 0.05, len(values))
        return FeatureTable(
            [f"d{number}" for number in range(documents)],
            [f"l{number}" for number in range(16)],
            offsets_of(sizes),
            np.concatenate([np.arange(size) for size in sizes]),
            np.digitize(merit, [1.2, 1.6]).astype(np.float32),
            values,
            ["first", "second", "noise", "a=constant"],
        )

    return make


@pytest.fixture
def letor_files(make_table, tmp_path):
    """Writes the files `train` and `test`, and gives the latter's table."""
    write_letor(make_table(), tmp_path / "train")
    write_letor(test := make_table(seed=1), tmp_path / "test")
    return test
