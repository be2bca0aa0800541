"""Another system's run as the candidates."""

from scipy import sparse

from mltc_toolkit.core.algebra.groups import position_in_group
from mltc_toolkit.core.algebra.matrices import with_values
from mltc_toolkit.core.run import Run
from mltc_toolkit.evidence.retriever import Retriever
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.runs import RunRows
from mltc_toolkit.training.set import TrainingSet


class RunRetriever(Retriever):
    """The labels of the run that `extract --candidates-from` names, in its order."""

    name = "given-run"

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.run = run

    def fit(self, training: TrainingSet) -> None:
        self._rows = RunRows(self.run, training.thesaurus)

    def retrieve(self, batch: Batch, depth: int) -> sparse.csr_array:
        found, _ = self._rows.of(batch.documents)
        return with_values(found, 1 / (1 + position_in_group(found.indptr)).astype("float32"))
