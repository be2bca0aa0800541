"""Puts compiled kernels into the wheel. `HATCH_BUILD_NO_HOOKS=true` leaves this step out.

They suit the processor, the Python and the Numba that built them. Any other ignores them.
"""

import subprocess
import sys
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CompileKernels(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        compiling = subprocess.run([sys.executable, "-m", "tools.compile_kernels"], cwd=self.root)
        if compiling.returncode:
            self.app.display_warning("The kernels will be compiled on first use instead.")
        build_data["artifacts"].append("/mltc_toolkit/core/compiled/*.kernel")
