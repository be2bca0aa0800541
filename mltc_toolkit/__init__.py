"""Assign thesaurus labels to documents by learning to rank.

These names, and those of `mltc_toolkit.plugin` and `mltc_toolkit.testing`, are the public API.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mltc_toolkit.core.corpus import Document
    from mltc_toolkit.core.settings import Settings
    from mltc_toolkit.core.suggestion import Suggestion, Suggestions
    from mltc_toolkit.core.thesaurus import Concept, Thesaurus
    from mltc_toolkit.errors import MltcError
    from mltc_toolkit.methods.classifier import Classifier
    from mltc_toolkit.sources import read_documents, read_thesaurus

__version__ = "0.1.0"
__all__ = [
    "Classifier",
    "Concept",
    "Document",
    "MltcError",
    "Settings",
    "Suggestion",
    "Suggestions",
    "Thesaurus",
    "read_documents",
    "read_thesaurus",
]

# Names are imported on first use, so that the command line starts without NumPy.
_HOMES = (
    "errors",
    "core.corpus",
    "core.settings",
    "core.suggestion",
    "core.thesaurus",
    "sources",
    "methods.classifier",
)


def __getattr__(name: str) -> Any:
    for home in _HOMES if name in __all__ else ():
        if hasattr(module := importlib.import_module(f"{__name__}.{home}"), name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
