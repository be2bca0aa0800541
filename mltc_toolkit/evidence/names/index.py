"""A thesaurus's names, analysed for matching. They depend on no document."""

from dataclasses import dataclass

from scipy import sparse

from mltc_toolkit.core.algebra.groups import group_of
from mltc_toolkit.core.algebra.matrices import with_values
from mltc_toolkit.text.analysed import AnalysedDocuments
from mltc_toolkit.text.counts import TermCounts
from mltc_toolkit.text.name_forms import NameForms
from mltc_toolkit.text.phrases import PhraseFinder
from mltc_toolkit.text.tokens import Tokens
from mltc_toolkit.training.set import TrainingSet


@dataclass(frozen=True, eq=False)
class AnalysedNames:
    forms: NameForms
    tokens: Tokens
    phrases: PhraseFinder
    #: Forms by terms.
    terms: TermCounts

    @classmethod
    def of(cls, training: TrainingSet) -> "AnalysedNames":
        """Made once for all the folds and all the components that read names."""

        def analyse() -> "AnalysedNames":
            forms = name_forms(training)
            tokens = training.tokenizer(forms.texts, forms.languages)
            phrases = PhraseFinder.build(tokens, group_of(forms.offsets), len(training.thesaurus))
            return cls(forms, tokens, phrases, TermCounts.of(tokens))

        return training.texts.shared(AnalysedNames, analyse)


def name_forms(training: TrainingSet) -> NameForms:
    return training.texts.shared(
        NameForms, lambda: NameForms.of(training.thesaurus, training.tokenizer.codes)
    )


@dataclass(frozen=True)
class Mentions:
    """An annotator. Documents by labels: whether one side of the document has a label's name."""

    phrases: PhraseFinder
    side: str

    def __call__(self, documents: AnalysedDocuments) -> sparse.csr_array:
        counts, _ = self.phrases.find(documents.tokens(self.side))
        return with_values(counts, counts.data > 0)
