"""Learners that score rows of features."""

from mltc_toolkit.core.registry import Register, hookimpl


@hookimpl
def register_rankers(register: Register) -> None:
    from mltc_toolkit.learners.rankers.adarank import AdaRank
    from mltc_toolkit.learners.rankers.classifier_trees import ClassifierTrees
    from mltc_toolkit.learners.rankers.lambdamart import LambdaMart
    from mltc_toolkit.learners.rankers.ranklib_catalogue import RANKLIB_RANKERS
    from mltc_toolkit.learners.rankers.svmrank import SvmRank
    from mltc_toolkit.learners.rankers.trees_and_network import TreesAndNetwork

    native = AdaRank, SvmRank, LambdaMart, ClassifierTrees, TreesAndNetwork
    for ranker in (*native, *RANKLIB_RANKERS):
        register(ranker)
