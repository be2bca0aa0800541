"""Assign thesaurus labels to documents by learning to rank.

These names, and those of `mltc_toolkit.plugin` and `mltc_toolkit.testing`, are the public API.
"""

from typing import TYPE_CHECKING

from mltc_toolkit.lazy import lazy_names

if TYPE_CHECKING:
    from mltc_toolkit.core.corpus import Document
    from mltc_toolkit.core.explanation import Explanation, SimilarDocument
    from mltc_toolkit.core.suggestion import Suggestion, Suggestions
    from mltc_toolkit.core.thesaurus import Concept, Thesaurus
    from mltc_toolkit.errors import MltcError
    from mltc_toolkit.formats.public import read_documents, read_thesaurus
    from mltc_toolkit.model.classifier import Classifier
    from mltc_toolkit.stages.threshold import threshold

__version__ = "0.1.0"
__all__ = [
    "Classifier",
    "Concept",
    "Document",
    "Explanation",
    "MltcError",
    "SimilarDocument",
    "Suggestion",
    "Suggestions",
    "Thesaurus",
    "read_documents",
    "read_thesaurus",
    "threshold",
]

_HOMES = {
    "core.corpus": ("Document",),
    "core.explanation": ("Explanation", "SimilarDocument"),
    "core.suggestion": ("Suggestion", "Suggestions"),
    "core.thesaurus": ("Concept", "Thesaurus"),
    "errors": ("MltcError",),
    "model.classifier": ("Classifier",),
    "formats.public": ("read_documents", "read_thesaurus"),
    "stages.threshold": ("threshold",),
}

if not TYPE_CHECKING:  # so that a type checker still reports a misspelled name
    __getattr__ = lazy_names(__name__, _HOMES)
