"""Everything that a plugin imports. docs/plugins.md shows how to use it.

Every command imports every installed plugin, so a name is imported only when it is first used:
`hookimpl` and `Register` cost nothing, while `Feature` brings NumPy, SciPy and Numba.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__package__, __file__)
