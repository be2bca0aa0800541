"""RankLib's rankers and their options. But for the metric, the defaults are RankLib's."""

from dataclasses import dataclass

from mltc_toolkit.rankers.ranklib import (
    RankLib,
    RankLibLinear,
    RankLibNetwork,
    RankLibTrees,
    option,
)


@dataclass
class AdaRank(RankLibLinear):
    """RankLib's AdaRank."""

    name, number, title = "ranklib:adarank", 3, "AdaRank"
    metric: str | None = None
    rounds: int = option(500, "boosting.AdaRank.nIteration")
    tolerance: float = option(0.002, "boosting.AdaRank.tolerance", least=0)
    max_repeats: int = option(5, "boosting.AdaRank.maxSelCount")
    enqueue: bool = option(True, "boosting.AdaRank.trainWithEnqueue", least=0)


@dataclass
class CoordinateAscent(RankLibLinear):
    """RankLib's Coordinate Ascent: slow, and unseeded."""

    name, number, title = "ranklib:coordinate-ascent", 4, "Coordinate Ascent"
    restarts: int = option(5, "CoorAscent.nRestart")
    iterations: int = option(25, "CoorAscent.nMaxIteration")
    tolerance: float = option(0.001, "CoorAscent.tolerance")


@dataclass
class LinearRegression(RankLibLinear):
    """RankLib's ridge regression on the grades."""

    name, number, title = "ranklib:linear-regression", 9, "Linear Regression"
    l2: float = option(1e-10, "LinearRegRank.lambda_", least=0)


@dataclass
class LambdaMart(RankLibTrees):
    """RankLib's LambdaMART."""

    name, number, title = "ranklib:lambdamart", 6, "LambdaMART"
    trees: int = option(1000, "tree.LambdaMART.nTrees")
    leaves: int = option(10, "tree.LambdaMART.nTreeLeaves", least=2)
    learning_rate: float = option(0.1, "tree.LambdaMART.learningRate")
    thresholds: int = option(256, "tree.LambdaMART.nThreshold")
    min_leaf_rows: int = option(1, "tree.LambdaMART.minLeafSupport")
    patience: int = option(100, "tree.LambdaMART.nRoundToStopEarly")


@dataclass
class Mart(LambdaMart):
    """RankLib's MART: boosted regression trees."""

    name, number, title = "ranklib:mart", 0, "MART"


@dataclass
class RandomForest(RankLibTrees):
    """RankLib's Random Forests: unseeded."""

    name, number, title = "ranklib:random-forest", 8, "Random Forests"
    bags: int = option(300, "tree.RFRanker.nBag")
    document_rate: float = option(1.0, "tree.RFRanker.subSamplingRate")
    feature_rate: float = option(0.3, "tree.RFRanker.featureSamplingRate")
    trees: int = option(1, "tree.RFRanker.nTrees")
    leaves: int = option(100, "tree.RFRanker.nTreeLeaves", least=2)
    learning_rate: float = option(0.1, "tree.RFRanker.learningRate")
    thresholds: int = option(256, "tree.RFRanker.nThreshold")
    min_leaf_rows: int = option(1, "tree.RFRanker.minLeafSupport")


@dataclass
class RankBoost(RankLib):
    """RankLib's RankBoost."""

    name, number, title = "ranklib:rankboost", 2, "RankBoost"
    rounds: int = option(300, "boosting.RankBoost.nIteration")
    thresholds: int = option(10, "boosting.RankBoost.nThreshold")


@dataclass
class RankNet(RankLibNetwork):
    """RankLib's RankNet: unseeded."""

    name, number, title = "ranklib:ranknet", 1, "RankNet"
    epochs: int = option(100, "neuralnet.RankNet.nIteration")
    layers: int = option(1, "neuralnet.RankNet.nHiddenLayer", least=0)
    nodes: int = option(10, "neuralnet.RankNet.nHiddenNodePerLayer")
    learning_rate: float = option(0.00005, "neuralnet.RankNet.learningRate")


@dataclass
class ListNet(RankLibNetwork):
    """RankLib's ListNet: unseeded."""

    name, number, title = "ranklib:listnet", 7, "ListNet"
    epochs: int = option(1500, "neuralnet.ListNet.nIteration")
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
