"""A sentence encoder, loaded and run by sentence-transformers."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import numpy as np

from mltc_embeddings.vectors import PROBE, is_same_direction, unit
from mltc_toolkit.plugin import MltcError, progress

#: Tokenizers are not safe to share among threads, and PyTorch fills the cores by itself.
_lock = threading.RLock()
_TEXTS_IN_BATCH = 32


class Encoder:
    """Gives vectors of `vectors.unit`, as int16. It runs on a GPU if PyTorch finds one."""

    def __init__(self, name: str, revision: str | None = None, offline: bool = False) -> None:
        self._model = _load(name, revision, offline)
        #: The commit on the Hub, or None for a folder.
        self.revision: str | None = revision or self._model.model_card_data.base_model_revision
        #: It tells this encoder from any other.
        self.probe = self.encode([PROBE], cores=1)[0]

    def encode(
        self,
        texts: Sequence[str],
        cores: int,
        *,
        as_queries: bool = False,
        prefix: str = "",
        singly: bool = False,
    ) -> np.ndarray:
        """A row for each text.

        Queries and documents each get the publisher's prompt, unless there is a `prefix`. A batch
        changes a vector's last bits, which `singly` avoids on a CPU. On a GPU it would be too slow.
        """
        encode = self._model.encode_query if as_queries else self._model.encode_document
        batch_size = 1 if singly and self._model.device.type == "cpu" else _TEXTS_IN_BATCH
        # A lone surrogate, as damaged JSON has, would stop the tokenizer.
        readable = [text.encode(errors="replace").decode() for text in texts]
        with _lock, _torch_threads(cores):
            vectors = encode(
                readable, prompt=prefix or None, batch_size=batch_size, show_progress_bar=False
            )
        return unit(vectors).astype(np.int16)


def open_encoder(
    name: str, revision: str | None = None, probe: np.ndarray | None = None
) -> Encoder:
    """One for each process. With a revision and a probe, it is the one that a model had."""
    with _lock:
        if probe is None:
            return _newest(name)
        return _stored(name, revision, tuple(probe.tolist()))


_newest = cache(Encoder)


@cache
def _stored(name: str, revision: str | None, probe: tuple[int, ...]) -> Encoder:
    """It asks the Hub only if the files on this machine do not give the probe's vector."""
    with suppress(MltcError):
        encoder = Encoder(name, revision, offline=True)
        if is_same_direction(encoder.probe, np.array(probe)):
            return encoder
    encoder = Encoder(name, revision)
    if not is_same_direction(encoder.probe, np.array(probe)):
        raise MltcError(
            f"The encoder '{name}' has changed since it was used in fit. "
            "Restore it, or run fit again."
        )
    return encoder


def _load(name: str, revision: str | None, offline: bool) -> Any:
    with progress(f"Loading the encoder '{name}'"):
        from sentence_transformers import SentenceTransformer

        try:
            with _without_progress_bars():
                return SentenceTransformer(
                    name, revision=revision, local_files_only=offline, trust_remote_code=False
                )
        except Exception as error:  # the libraries' errors share no narrower base
            cause = str(error).strip().partition("\n")[0]
            raise MltcError(
                f"The encoder '{name}' cannot be loaded: {cause}\nName a folder or a Hugging Face "
                "model that has PyTorch weights and needs no code of its own, such as "
                "sentence-transformers/all-MiniLM-L6-v2."
            ) from error


@contextmanager
def _without_progress_bars() -> Iterator[None]:
    from transformers.utils import logging

    were_shown = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        if were_shown:
            logging.enable_progress_bar()


@contextmanager
def _torch_threads(count: int) -> Iterator[None]:
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
