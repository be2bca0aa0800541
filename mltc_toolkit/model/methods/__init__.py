"""Whole classifiers, behind `fit` and `predict`."""

from mltc_toolkit.core.registry import Register, hookimpl


@hookimpl
def register_methods(register: Register) -> None:
    from mltc_toolkit.model.methods import kinds, ltr
    from mltc_toolkit.model.methods.baselines import bm25_titles, jex, svm
    from mltc_toolkit.model.methods.label_sets import methods as label_sets

    for method in (
        *(kinds.StackByKind, ltr.Ltr, ltr.LeanLtr, ltr.PaperLtr),
        *(svm.Svm, jex.Jex, bm25_titles.Bm25Titles),
        *(label_sets.BinaryRelevance, label_sets.ClassifierChain),
        *(label_sets.RandomField, label_sets.BernoulliMixture),
    ):
        register(method)
