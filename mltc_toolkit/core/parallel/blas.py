"""Keeps BLAS to one thread."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

#: Cached, since finding the loaded libraries takes longer than training on a few documents.
_thread_pools = cache(ThreadpoolController)


def one_blas_thread() -> AbstractContextManager[Any]:
    """Its own threads would compete with the toolkit's, and could change the order of its sums."""
    return _thread_pools().limit(limits=1, user_api="blas")
