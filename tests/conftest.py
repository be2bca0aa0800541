import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from mltc_toolkit.cli.app import run
from mltc_toolkit.core.registry import registry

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
