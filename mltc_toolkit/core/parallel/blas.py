"""Keeps BLAS to one thread."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


def one_blas_thread() -> AbstractContextManager[Any]:
    """Its own threads would compete with the toolkit's, and could change the order of its sums.

    Enter it before any thread starts: the search for libraries can deadlock with an import.
    """
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401 (kernels use SciPy's BLAS)

    return ThreadpoolController()
