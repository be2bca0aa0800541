"""Another system's run as the candidates."""

from dataclasses import dataclass

from scipy import sparse

from mltc_toolkit.core.algebra.groups import position_in_group
from mltc_toolkit.core.algebra.matrices import with_values
from mltc_toolkit.evidence.retriever import Retriever
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.runs import run_matrix


@dataclass
class RunRetriever(Retriever):
    """The labels of the run that `extract --candidates-from` names, in its order."""

    name = "--candidates-from"

    def retrieve(self, batch: Batch, depth: int) -> sparse.csr_array:
        found, _ = run_matrix(batch.documents, self.name, len(batch.training.thesaurus))
        return with_values(found, 1 / (1 + position_in_group(found.indptr)).astype("float32"))
