"""How a check states a rule, and how it says that the rule was broken."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from mltc_toolkit.core.component import State
from mltc_toolkit.core.corpus import Corpus
from mltc_toolkit.model.folder import read_model, write_model

RESTORES = "`load` must restore what `save` returned, from a model folder."
ON_THREADS = "It must give the same results when several threads use it at once."


class ContractError(AssertionError):
    """A component breaks a rule of its kind. The message gives the rule and what was found."""


class _Unexpected(Exception):
    pass


@contextmanager
def rule(text: str) -> Iterator[None]:
    """Whatever goes wrong inside breaks this rule."""
    try:
        yield
    except ContractError:
        raise
    except _Unexpected as error:
        raise ContractError(f"{text}\nFound: {error}") from None
    except Exception as error:
        raise ContractError(f"{text}\nFound: {type(error).__name__}: {error}") from error


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise _Unexpected(otherwise)


def expect_same(found: Any, expected: Any, place: str = "") -> None:
    """Compare dicts, lists and arrays, allowing for the rounding of float32 sums."""
    where = f"{place}: " if place else ""
    if isinstance(expected, dict):
        expect(found.keys() == expected.keys(), f"{where}{list(found)}, not {list(expected)}")
        for key in expected:
            expect_same(found[key], expected[key], f"{place}, {key}" if place else str(key))
    elif isinstance(expected, np.ndarray | float):
        found = np.asarray(found)
        expected = np.asarray(expected)
        expect(found.shape == expected.shape, f"{where}shape {found.shape}, not {expected.shape}")
        wrong = ~np.isclose(found, expected, rtol=1e-5, atol=1e-6)
        if wrong.any():
            raise _Unexpected(f"{where}{found[wrong][0]:.7g}, not {expected[wrong][0]:.7g}")
    else:
        expect(found == expected, f"{where}{found!r:.300}, not {expected!r:.300}")


def expect_finite(values: Any, shape: tuple[int, ...]) -> None:
    expect(np.shape(values) == shape, f"shape {np.shape(values)}, not {shape}")
    expect(np.isfinite(values).all(), "NaN or infinity")


def check_batches(
    observe: Callable[[Corpus], dict[str, Any]], documents: Corpus, expected: dict[str, Any]
) -> None:
    """`observe` gives a result for each document, which no way of batching may change."""

    def expect_parts(parts: Iterator[dict[str, Any]]) -> None:
        expect_same({key: value for part in parts for key, value in part.items()}, expected)

    singly = [[document] for document in documents]
    with rule("A document's result must not depend on the other documents in its batch."):
        expect_same(observe(documents[::-1]), expected)
        expect_parts(map(observe, singly))
    with rule(ON_THREADS), ThreadPoolExecutor(4) as pool:
        expect_parts(pool.map(observe, singly))


@contextmanager
def scratch() -> Iterator[Path]:
    # Windows cannot delete a file whose arrays are still mapped.
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        yield Path(folder)


@contextmanager
def stored(state: State) -> Iterator[State]:
    """The state as it comes back from a model folder."""
    with scratch() as folder:
        write_model(folder / "model", state)
        yield read_model(folder / "model")
