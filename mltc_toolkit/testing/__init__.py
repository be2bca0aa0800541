"""Contract checks for plugin authors: `check(MyFeature)`. They need no test framework."""

from mltc_toolkit.testing.contracts import check
from mltc_toolkit.testing.rules import ContractError

__all__ = ["ContractError", "check"]
