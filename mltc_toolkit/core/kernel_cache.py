"""Compiled kernels on disk: those built with the package, and those compiled since.

Each is one file with a checksum, named after all that its machine code depends on. So a file that
is missing, cut short or out of date only means compiling again, and processes need no lock.
Numba's own cache stops at a damaged file, misses changes to a helper in another module, and cannot
be built into a wheel.
"""

import inspect
import os
import pickle
import stat
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs
from llvmlite.binding import parse_assembly
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.extending import is_jitted
from xxhash import xxh3_64_digest, xxh3_64_hexdigest

from mltc_toolkit.core.progress import log

#: Installing fills this folder: see tools/compile_kernels.py.
BUILT = Path(__file__).parent / "compiled"
_CHECKSUM_BYTES = 8
#: The last release of Numba whose machine code is known to run without its compiler.
_CHECKED_NUMBA = (0, 68)


class KernelCache(NullCache):
    """One kernel's machine code for each signature. Numba calls the two public methods."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        _source_hash(inspect.getfile(function))  # now, since an upgrade may replace the file

    def load_overload(self, signature: Any, context: Any) -> Any:
        name = self._file_name(signature, context.codegen())
        content = _read(BUILT, name) or _read(_writable_folder(), name)
        if content is None:
            return None
        _prepare_runtime(context)
        return CompileResult._rebuild(context, *pickle.loads(content))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # addresses that hold in this process alone
            return
        name = self._file_name(signature, compiled.codegen)
        library, *rest = compiled._reduce()
        if numba.version_info.short == _CHECKED_NUMBA and not _may_be_linked(self.function):
            library = _without_bitcode(library, compiled.fndesc)
        if not _write(_writable_folder(), name, serialize.dumps((library, *rest))):
            _warn_once()

    def _file_name(self, signature: Any, codegen: Any) -> str:
        machine = codegen.magic_tuple(), sys.implementation.cache_tag, numba.__version__
        code = self.function.__qualname__, _fingerprint(self.function), signature
        digest = xxh3_64_hexdigest(repr((machine, code)).encode())
        return f"{self.function.__name__}-{digest}.kernel"


@cache
def _source_hash(path: str) -> str:
    return xxh3_64_hexdigest(Path(path).read_bytes())


@cache
def _fingerprint(function: Any) -> str:
    """A hash of a kernel's source file, and of the kernels and constants that Numba builds in."""
    parts = [_source_hash(inspect.getfile(function))]
    used = inspect.getclosurevars(function)
    for _, value in sorted({**used.globals, **used.nonlocals}.items()):
        if is_jitted(value) and value.py_func is not function:
            parts.append(_fingerprint(value.py_func))
        elif isinstance(value, int | float | tuple | np.number):
            parts.append(repr(value))
    return xxh3_64_hexdigest(" ".join(parts).encode())


def _may_be_linked(function: Any) -> bool:
    """Whether another kernel may call it. Those of other modules call no private one."""
    neighbours = (value.py_func for value in function.__globals__.values() if is_jitted(value))
    is_called = any(function.__name__ in other.__code__.co_names for other in neighbours)
    return is_called or not function.__name__.startswith("_")


def _without_bitcode(library: tuple[Any, ...], descriptor: Any) -> tuple[Any, ...]:
    """Only linking needs LLVM's bitcode, and reading it is most of the time that loading takes.

    Numba learns from it which functions the machine code has, so an empty one stands for each.
    """
    name, kind, (machine_code, _) = library
    entries = descriptor.llvm_func_name, descriptor.llvm_cpython_wrapper_name
    stubs = parse_assembly("".join(f'define void @"{entry}"() {{ ret void }}' for entry in entries))
    return name, kind, (machine_code, stubs.as_bitcode())


def _prepare_runtime(context: Any) -> None:
    """Machine code needs only Numba's runtime, and the symbols that `hashing` adds.

    Leaving out the rest of the compiler saves every command 0.1 s, a twelfth of a small `predict`.
    """
    from numba.cpython import hashing  # noqa: F401

    if numba.version_info.short > _CHECKED_NUMBA:
        context.refresh()
    rtsys.initialize(context)


def _read(folder: Path | None, name: str) -> bytes | None:
    if folder is None:
        return None
    try:
        stored = (folder / name).read_bytes()
    except OSError:
        return None
    checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return content if xxh3_64_digest(content) == checksum else None


def _write(folder: Path | None, name: str, content: bytes) -> bool:
    if folder is None:
        return False
    try:
        (folder / name).write_bytes(xxh3_64_digest(content) + content)
    except OSError:
        return False
    return True


@cache
def _warn_once() -> None:
    log.warning(
        "Compiled kernels cannot be kept, so every start is slow. "
        "Set NUMBA_CACHE_DIR to a folder that can be written and has room."
    )


@cache
def _writable_folder() -> Path | None:
    for folder in _candidate_folders():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            # Not `tempfile`, which retries without end in a Windows folder that denies writing.
            probe = folder / f"probe-{os.getpid()}"
            probe.touch()
            probe.unlink(missing_ok=True)
            return folder
    return None


def _candidate_folders() -> Iterator[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen).absolute() / "mltc-toolkit"
    yield BUILT
    yield platformdirs.user_cache_path("mltc-toolkit", appauthor=False) / "kernels"
    if private := _private_temporary_folder():
        yield private


def _private_temporary_folder() -> Path | None:
    """A folder among the temporary files, provided that nobody else can put code into it."""
    with suppress(OSError, AttributeError):  # Windows has no getuid
        folder = Path(tempfile.gettempdir(), f"mltc-toolkit-kernels-{os.getuid()}")
        folder.mkdir(0o700, exist_ok=True)
        found = folder.lstat()
        if found.st_uid == os.getuid() and found.st_mode == stat.S_IFDIR | 0o700:
            return folder
    return None
