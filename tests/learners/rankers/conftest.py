import os
import sys
from pathlib import Path

import numpy as np
import pytest

from mltc_toolkit.core.algebra.groups import offsets_of
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.formats.features.letor import write_letor
from mltc_toolkit.learners.java.installation import ranklib_missing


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


@pytest.fixture
def ranklib(monkeypatch):
    """RankLib's jar: the user's, or the build that `make java-test` fetches."""
    fetched = next(Path(sys.prefix, "ranklib-for-tests").rglob("*.jar"), "")
    jar = os.environ.get("MLTC_RANKLIB_JAR", str(fetched))
    monkeypatch.setenv("MLTC_RANKLIB_JAR", jar)
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1")  # starts faster
    if ranklib_missing():
        pytest.skip("run `make java-test` for the tests on RankLib")
    return jar
