"""Everything that a plugin imports. docs/plugins.md shows how to use it.

Every command imports every installed plugin, so a name is imported only when it is first used:
`hookimpl` and `Register` cost nothing, while `Feature` brings NumPy, SciPy and Numba.
"""

from typing import TYPE_CHECKING

from mltc_toolkit.lazy import lazy_names

if TYPE_CHECKING:
    from mltc_toolkit.core.component import State
    from mltc_toolkit.core.corpus import Corpus, Document
    from mltc_toolkit.core.explanation import Explanation, SimilarDocument
    from mltc_toolkit.core.progress import progress
    from mltc_toolkit.core.run import Run
    from mltc_toolkit.core.table import FeatureTable
    from mltc_toolkit.core.thesaurus import Concept, Thesaurus
    from mltc_toolkit.errors import MltcError
    from mltc_toolkit.features.base import Feature
    from mltc_toolkit.features.batch import Batch
    from mltc_toolkit.files.opening import InputFile
    from mltc_toolkit.formats.base import Source
    from mltc_toolkit.methods.base import Method, Prediction
    from mltc_toolkit.postprocess.base import Threshold
    from mltc_toolkit.rankers.base import Ranker
    from mltc_toolkit.registry import Register, hookimpl
    from mltc_toolkit.scorers.base import Postings, Scorer
    from mltc_toolkit.text.analyzers import Analyzer
    from mltc_toolkit.text.counts import TermCounts
    from mltc_toolkit.text.profiles import Profiles
    from mltc_toolkit.text.representations import DocumentRepresentation, LabelRepresentation

__all__ = [
    "Analyzer",
    "Batch",
    "Concept",
    "Corpus",
    "Document",
    "DocumentRepresentation",
    "Explanation",
    "Feature",
    "FeatureTable",
    "InputFile",
    "LabelRepresentation",
    "Method",
    "MltcError",
    "Postings",
    "Prediction",
    "Profiles",
    "Ranker",
    "Register",
    "Run",
    "Scorer",
    "SimilarDocument",
    "Source",
    "State",
    "TermCounts",
    "Thesaurus",
    "Threshold",
    "hookimpl",
    "progress",
]

_HOMES = {
    "core.component": ("State",),
    "core.corpus": ("Corpus", "Document"),
    "core.explanation": ("Explanation", "SimilarDocument"),
    "core.progress": ("progress",),
    "core.run": ("Run",),
    "core.table": ("FeatureTable",),
    "core.thesaurus": ("Concept", "Thesaurus"),
    "errors": ("MltcError",),
    "features.base": ("Feature",),
    "features.batch": ("Batch",),
    "files.opening": ("InputFile",),
    "methods.base": ("Method", "Prediction"),
    "postprocess.base": ("Threshold",),
    "rankers.base": ("Ranker",),
    "registry": ("Register", "hookimpl"),
    "scorers.base": ("Postings", "Scorer"),
    "formats.base": ("Source",),
    "text.analyzers": ("Analyzer",),
    "text.counts": ("TermCounts",),
    "text.profiles": ("Profiles",),
    "text.representations": ("DocumentRepresentation", "LabelRepresentation"),
}

if not TYPE_CHECKING:  # so that a type checker still reports a misspelled name
    __getattr__ = lazy_names(__name__, _HOMES)
