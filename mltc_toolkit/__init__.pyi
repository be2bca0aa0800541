# A line here makes a name public. It is imported when it is first used.
from .core.corpus import Document as Document
from .core.explanation import Explanation as Explanation
from .core.explanation import SimilarDocument as SimilarDocument
from .core.suggestion import Suggestion as Suggestion
from .core.suggestion import Suggestions as Suggestions
from .core.thesaurus import Concept as Concept
from .core.thesaurus import Thesaurus as Thesaurus
from .errors import MltcError as MltcError
from .evaluation.results import Evaluation as Evaluation
from .formats.public import read_documents as read_documents
from .formats.public import read_thesaurus as read_thesaurus
from .model.classifier import Classifier as Classifier
from .postprocess.policy import Policy as Policy
from .stages.evaluate import evaluate as evaluate
from .stages.threshold import threshold as threshold

__version__: str
