"""A single-file plugin, with which the tests look inside workers and make them fail."""

import mmap
import os
import signal
import uuid
from pathlib import Path

import numpy as np

from mltc_toolkit.plugin import Feature, hookimpl


class Fuse(Feature):
    """Obeys titles. `die FILE` kills the one process that gets to delete the file."""

    name = "fuse"

    def score(self, batch):
        values = np.array([len(document.text) for document in batch.documents], float)
        for row, document in enumerate(batch.documents):
            order, _, file = document.title.partition(" ")
            if order == "nan":
                values[row] = np.nan
            if order == "die":
                try:
                    Path(file).unlink()
                except FileNotFoundError:
                    continue
                os.kill(os.getpid(), signal.SIGKILL)
        return values[batch.rows]


class Lookup:
    """A task that tells which process and which copy of it gave an answer."""

    def __init__(self, array):
        self.array = array

    def __setstate__(self, state):
        vars(self).update(state, copy=uuid.uuid4())

    def __call__(self, position):
        owner = self.array
        while isinstance(owner, np.ndarray | memoryview):
            owner = owner.base if isinstance(owner, np.ndarray) else owner.obj
        return self.array[position], (os.getpid(), self.copy), isinstance(owner, mmap.mmap)


@hookimpl
def register_features(register):
    register(Fuse)
