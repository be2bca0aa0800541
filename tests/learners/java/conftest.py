import pytest

from mltc_toolkit.learners.java.installation import lucene_missing


@pytest.fixture(autouse=True)
def _needs_java():
    if lucene_missing():
        pytest.skip("run `make java` for the tests on Java")
