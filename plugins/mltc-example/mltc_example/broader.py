from scipy import sparse

from mltc_toolkit.plugin import Batch, NameMatcher, Retriever, Uses


class Broader(Retriever):
    """The parents of the concepts that the text names."""

    name = "broader"
    matcher = Uses(NameMatcher)

    def retrieve(self, batch: Batch, depth: int) -> sparse.csr_array:
        mentions, _ = self.matcher.matches(batch, "text")
        return mentions @ batch.profiles.thesaurus.parents
