# A line here makes a name public. It is imported when it is first used.
from .core.corpus import Document as Document
from .core.errors import MltcError as MltcError
from .core.explanation import Explanation as Explanation
from .core.explanation import SimilarDocument as SimilarDocument
from .core.run import Run as Run
from .core.suggestion import Suggestion as Suggestion
from .core.suggestion import Suggestions as Suggestions
from .core.table import FeatureTable as FeatureTable
from .core.thesaurus import Concept as Concept
from .core.thesaurus import Thesaurus as Thesaurus
from .formats.public import read_documents as read_documents
from .formats.public import read_thesaurus as read_thesaurus
from .learners.rankers.trained import TrainedRanker as TrainedRanker
from .model.audit.findings import Finding as Finding
from .model.calibration import Coverage as Coverage
from .model.classifier import Classifier as Classifier
from .model.folder import rollback as rollback
from .model.vocabulary_changes import ConceptChange as ConceptChange
from .runs.evaluation.results import Evaluation as Evaluation
from .runs.postprocess.policy import Policy as Policy
from .stages.audit import audit as audit
from .stages.evaluate import evaluate as evaluate
from .stages.extract import extract as extract
from .stages.files import read_letor as read_letor
from .stages.files import read_run as read_run
from .stages.files import write_letor as write_letor
from .stages.files import write_run as write_run
from .stages.fuse import fuse as fuse
from .stages.propagate import propagate as propagate
from .stages.rank import rank as rank
from .stages.rerank import rerank as rerank
from .stages.split import split as split
from .stages.threshold import threshold as threshold
from .stages.train import train as train

__version__: str
