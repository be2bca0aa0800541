import os
import sys
from pathlib import Path

import pytest

from mltc_toolkit.learners.java.installation import ranklib_missing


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
