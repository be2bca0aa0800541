"""Compiles the kernels into the package's folder, so that a user's first command need not.

It runs the main commands on the examples, and so covers whichever kernels those use.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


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


if __name__ == "__main__":
    main()
