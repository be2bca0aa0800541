"""Compiles the kernels into the package's folder, so that a user's first command need not.

It runs the main commands on the examples, and so covers whichever kernels those use.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
NETWORK = """
import numpy as np
from mltc_toolkit.learners.solvers.network import Network
rows = np.eye(256, 2, dtype=np.float32)
Network.fit(rows, rows[:, 0] > 0, np.ones(256), 1, 0).log_odds(rows)
"""


def toolkit(*arguments: str | Path) -> None:
    command = [sys.executable, "-m", "mltc_toolkit", *arguments, "--quiet"]
    subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)


def main() -> None:
    os.environ.pop("NUMBA_CACHE_DIR", None)
    shutil.rmtree(ROOT / "mltc_toolkit/core/compiled", ignore_errors=True)  # of earlier sources
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model")
        thesaurus = "--thesaurus=examples/thesaurus.ttl"
        toolkit("fit", "examples/documents.jsonl", thesaurus, "-o", model)
        toolkit("predict", model, "examples/new-documents.jsonl", "--explain")
        # A large corpus also has counts that take two bytes, and trains the network.
        long_text = Path(folder, "long.jsonl")
        long_text.write_text(json.dumps({"text": "ferry " * 300, "labels": ["ferries"]}))
        toolkit("fit", "examples/documents.jsonl", long_text, thesaurus, "-o", model)
    subprocess.run([sys.executable, "-c", NETWORK], cwd=ROOT, check=True)


if __name__ == "__main__":
    main()
