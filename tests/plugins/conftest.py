import subprocess
import sys
from pathlib import Path

import pytest

from mltc_toolkit.core.registry import registry


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def _own_registry():
    """Each test finds plugins anew, and leaves none behind."""
    registry.__init__()
    yield
    registry.__init__()


@pytest.fixture(scope="session")
def install(root, tmp_path_factory):
    """Installs a package of plugins/ into a folder of its own, which it returns."""

    def install(name):
        target = tmp_path_factory.mktemp(name)
        flags = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--target", target]
        command = [sys.executable, "-m", "pip", "install", *flags, root / "plugins" / name]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return target

    return install
