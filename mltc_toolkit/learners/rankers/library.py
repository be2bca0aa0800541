"""LightGBM, which needs a system library that pip cannot bring."""

import sys
from typing import Any

from mltc_toolkit.core.errors import MltcError

_OPENMP = {
    "darwin": "brew install libomp",
    "win32": "winget install Microsoft.VCRedist.2015+.x64",
}
_OPENMP_ON_LINUX = "apt-get install libgomp1 (or dnf install libgomp, or apk add libgomp)"


def import_lightgbm() -> Any:
    try:
        import lightgbm
    except OSError as error:
        cause = str(error).partition("\n")[0]
        command = _OPENMP.get(sys.platform, _OPENMP_ON_LINUX)
        raise MltcError(f"LightGBM needs the OpenMP library ({cause}). Run: {command}") from error
    return lightgbm
