"""Assign thesaurus labels to documents by learning to rank.

These names, and those of `mltc_toolkit.plugin` and `mltc_toolkit.testing`, are the public API.
"""

import lazy_loader

__version__ = "0.3.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
