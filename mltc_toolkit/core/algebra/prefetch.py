"""Asks the processor for a matrix's row before a kernel needs it.

Kernels that jump between the rows of a large matrix otherwise wait for the memory. Each states its
gain. Those are CPU times in a `fit` on half of TIB-SID, in which each call was given at random to
the kernel or to a copy without prefetching.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from mltc_toolkit.core.compiling import njit

_CACHE_LINE = 64


@intrinsic
def _prefetch(typing_context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        read, keep_in_all_caches, data = number(0), number(3), number(1)
        builder.call(
            function, [builder.inttoptr(arguments[0], pointer), read, keep_in_all_caches, data]
        )

    return types.void(address), generate


@njit(cache=True, nogil=True, inline="always")
def prefetch_row(matrix: np.ndarray, row: int) -> None:
    start = matrix.ctypes.data + np.uint64(row * matrix.strides[0])
    for offset in range(0, matrix.strides[0], _CACHE_LINE):
        _prefetch(start + np.uint64(offset))  # type: ignore[call-arg]


@njit(cache=True, nogil=True, inline="always")
def prefetch_span(array: np.ndarray, start: int, stop: int) -> None:
    for offset in range(start * array.itemsize, stop * array.itemsize, _CACHE_LINE):
        _prefetch(array.ctypes.data + np.uint64(offset))  # type: ignore[call-arg]
