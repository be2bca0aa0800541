"""RankLib's rankers and their options. Only `metric` and `enqueue` have other defaults here."""

import sys
from dataclasses import dataclass

from mltc_toolkit.learners.rankers.ranklib import (
    RankLib,
    RankLibLinear,
    RankLibNetwork,
    RankLibRegression,
    RankLibTrees,
    option,
)


@dataclass
class AdaRank(RankLibLinear):
    """RankLib's AdaRank."""

    name = "ranklib:adarank"
    number = 3
    title = "AdaRank"

    #: The measure to optimise. The default is NDCG over the whole list.
    metric: str | None = None
    #: The most rounds of boosting.
    rounds: int = option(500, "boosting.AdaRank.nIteration")
    #: Stop when a round lowers the training score by this much.
    tolerance: float = option(0.002, "boosting.AdaRank.tolerance", least=0)
    #: How often in a row one feature may be chosen without a change in the score.
    max_repeats: int = option(5, "boosting.AdaRank.maxSelCount")
    #: Set aside a feature that wins twice running. RankLib does by default, and then goes on
    #: adding weaker features while its training score falls.
    enqueue: bool = option(False, "boosting.AdaRank.trainWithEnqueue", least=0)


@dataclass
class CoordinateAscent(RankLibLinear):
    """RankLib's Coordinate Ascent: slow, and unseeded."""

    name = "ranklib:coordinate-ascent"
    number = 4
    title = "Coordinate Ascent"

    #: The number of random restarts.
    restarts: int = option(5, "CoorAscent.nRestart")
    #: The steps of the search along each feature.
    iterations: int = option(25, "CoorAscent.nMaxIteration")
    #: The least gain in the training score that keeps the training going.
    tolerance: float = option(0.001, "CoorAscent.tolerance")


@dataclass
class LinearRegression(RankLibRegression):
    """RankLib's ridge regression on the grades."""

    name = "ranklib:linear-regression"
    number = 9
    title = "Linear Regression"

    #: The weight of the ridge penalty.
    l2: float = option(1e-10, "LinearRegRank.lambda_", least=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.l2 = max(self.l2, sys.float_info.min)  # with 0, the spare feature has no solution


@dataclass
class LambdaMart(RankLibTrees):
    """RankLib's LambdaMART."""

    name = "ranklib:lambdamart"
    number = 6
    title = "LambdaMART"

    #: The number of trees.
    trees: int = option(1000, "tree.LambdaMART.nTrees")
    #: The most leaves of a tree.
    leaves: int = option(10, "tree.LambdaMART.nTreeLeaves", least=2)
    #: The learning rate.
    learning_rate: float = option(0.1, "tree.LambdaMART.learningRate")
    #: The candidate thresholds for each feature.
    thresholds: int = option(256, "tree.LambdaMART.nThreshold")
    #: The fewest rows in a leaf.
    min_leaf_rows: int = option(1, "tree.LambdaMART.minLeafSupport")
    #: With validation rows, stop after this many trees that bring no gain.
    patience: int = option(100, "tree.LambdaMART.nRoundToStopEarly")


@dataclass
class Mart(LambdaMart):
    """RankLib's MART: boosted regression trees."""

    name = "ranklib:mart"
    number = 0
    title = "MART"


@dataclass
class RandomForest(RankLibTrees):
    """RankLib's Random Forests: unseeded."""

    name = "ranklib:random-forest"
    number = 8
    title = "Random Forests"

    #: The number of bags, each with its own `trees`.
    bags: int = option(300, "tree.RFRanker.nBag")
    #: The share of the documents in a bag.
    document_rate: float = option(1.0, "tree.RFRanker.subSamplingRate")
    #: The share of the features that a split considers.
    feature_rate: float = option(0.3, "tree.RFRanker.featureSamplingRate")
    #: The number of trees.
    trees: int = option(1, "tree.RFRanker.nTrees")
    #: The most leaves of a tree.
    leaves: int = option(100, "tree.RFRanker.nTreeLeaves", least=2)
    #: The learning rate.
    learning_rate: float = option(0.1, "tree.RFRanker.learningRate")
    #: The candidate thresholds for each feature.
    thresholds: int = option(256, "tree.RFRanker.nThreshold")
    #: The fewest rows in a leaf.
    min_leaf_rows: int = option(1, "tree.RFRanker.minLeafSupport")


@dataclass
class RankBoost(RankLib):
    """RankLib's RankBoost."""

    name = "ranklib:rankboost"
    number = 2
    title = "RankBoost"

    #: The most rounds of boosting.
    rounds: int = option(300, "boosting.RankBoost.nIteration")
    #: The candidate thresholds for each feature.
    thresholds: int = option(10, "boosting.RankBoost.nThreshold")


@dataclass
class RankNet(RankLibNetwork):
    """RankLib's RankNet: unseeded."""

    name = "ranklib:ranknet"
    number = 1
    title = "RankNet"

    #: The passes over the rows.
    epochs: int = option(100, "neuralnet.RankNet.nIteration")
    #: The number of hidden layers.
    layers: int = option(1, "neuralnet.RankNet.nHiddenLayer", least=0)
    #: The neurons in each hidden layer.
    nodes: int = option(10, "neuralnet.RankNet.nHiddenNodePerLayer")
    #: The learning rate.
    learning_rate: float = option(0.00005, "neuralnet.RankNet.learningRate")


@dataclass
class ListNet(RankLibNetwork):
    """RankLib's ListNet: unseeded."""

    name = "ranklib:listnet"
    number = 7
    title = "ListNet"

    #: The passes over the rows.
    epochs: int = option(1500, "neuralnet.ListNet.nIteration")
    #: The learning rate.
    learning_rate: float = option(0.00001, "neuralnet.ListNet.learningRate")


RANKLIB_RANKERS = (
    AdaRank,
    CoordinateAscent,
    LinearRegression,
    LambdaMart,
    Mart,
    RandomForest,
    RankBoost,
    RankNet,
    ListNet,
)
