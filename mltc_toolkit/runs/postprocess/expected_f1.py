"""F1-optimal label sets (Wang et al., 2018) from any system's run."""

from dataclasses import dataclass

import numpy as np

from mltc_toolkit.core.component import State
from mltc_toolkit.core.run import Run
from mltc_toolkit.runs.evaluation.judged import Judged
from mltc_toolkit.runs.postprocess.base import Threshold
from mltc_toolkit.runs.postprocess.probabilities import ScoreModel
from mltc_toolkit.runs.postprocess.shares import padded

#: Documents times labels times set sizes in one block.
_CELLS = 250_000
#: A larger dev run is sampled evenly, which keeps fitting under a gigabyte.
_DEV_PAIRS = 400_000
_USUAL_DEPTH = 20


@dataclass
class ExpectedF1(Threshold):
    """The top of the ranking that has the highest expected F1, by a dev run."""

    name = "f1"
    learns = True
    #: How many of each document's best labels are candidates. By default 20, or twice the size
    #: that 99% of the gold sets stay within, if that is more.
    depth: int | None = None
    #: Learn the probabilities from the dev run. If false, the scores are taken for them.
    calibrate: bool = True
    #: Let the `threshold` stage first rerank by which labels the system overrates or underrates,
    #: if that ranks the dev run significantly better.
    by_label: bool = True

    def __post_init__(self) -> None:
        self.check("depth", self.depth is None or self.depth >= 1, "1 or more")

    def candidates(self, run: Run, gold: Run) -> Judged:
        """The part of a dev run that there is to learn from."""
        dev = Judged.shared(run, gold)
        large_set = np.quantile(dev.gold.sizes, 0.99)
        depth = self.depth or int(max(_USUAL_DEPTH, 2 * large_set))
        dev = dev.top(depth)
        step = 1 + len(dev.run.scores) // _DEV_PAIRS
        return dev.take(np.arange(0, len(dev.run), step))

    def fit(self, run: Run, gold: Run) -> None:
        dev = self.candidates(run, gold)
        self._width = max(1, int(dev.run.sizes.max()))
        self._model = ScoreModel.fit(dev, by_label=False) if self.calibrate else None
        self._missed = float(np.mean(dev.gold.sizes - dev.hits))
        # Labels exclude each other, so independence overstates how often a document has none.
        expected_empty = _empty_probability(self._probabilities(dev.run), self._missed).sum()
        empty = np.count_nonzero(dev.gold.sizes == 0)
        self._empty_weight = float(empty / max(expected_empty, empty, 1))

    def apply(self, run: Run) -> Run:
        run = run.top(self._width)
        probabilities = self._probabilities(run)
        sizes = np.zeros(len(run), np.int64)
        block_size = max(1, _CELLS // self._width**2)
        for start in range(0, len(run), block_size):
            block = slice(start, start + block_size)
            sizes[block] = best_sizes(probabilities[block], self._missed, self._empty_weight)
        return run.top(sizes)

    def save(self) -> State:
        return {
            "width": self._width,
            "model": self._model and self._model.save(),
            "missed": self._missed,
            "allows_empty": self._empty_weight,
        }

    def load(self, state: State) -> None:
        self._width = state["width"]
        self._model = ScoreModel.load(state["model"]) if state["model"] else None
        self._missed = state["missed"]
        self._empty_weight = float(state["allows_empty"])

    def _probabilities(self, run: Run) -> np.ndarray:
        """Documents by ranks."""
        values = self._model.probabilities(run) if self._model else run.scores.clip(0, 1)
        return padded(run, values, self._width)


def best_sizes(p: np.ndarray, missed: float, empty_weight: float) -> np.ndarray:
    """For each row of probabilities, how many of its first labels give the highest expected F1.

    The best set of k independent labels is the k likeliest (Lewis, 1995). So where the rows are
    sorted, this is what `gfm` would choose, in quadratic time and not in cubic. The empty set's
    probability is multiplied by `empty_weight`, and 0 rules it out.
    """
    q, empty = set_size_probabilities(p, missed)
    sizes = np.arange(1, q.shape[1] + 1)
    true_sizes = np.arange(1, q.shape[2] + 1)
    f1_of_a_hit = 2 / np.add.outer(sizes, true_sizes)
    expected = np.einsum("dks,ks->dk", q.cumsum(axis=1), f1_of_a_hit)
    expected_of_none = empty * empty_weight if empty_weight else np.full(len(p), -1)
    return np.column_stack((expected_of_none, expected)).argmax(axis=1)


def set_size_probabilities(p: np.ndarray, missed: float) -> tuple[np.ndarray, np.ndarray]:
    """GFM's Q for sizes from 1, and the empty set's probability.

    The candidates are independent, with probabilities `p` (documents by labels). A Poisson
    number of further true labels, `missed` on average, lies outside them.
    """
    # A set's size is a sum of independent terms, so its Fourier transform is their product.
    # The length leaves room for the Poisson tail, and is odd so that no factor can be 0.
    length = int(p.shape[1] + missed + 4 * np.sqrt(missed) + 2) | 1
    step = np.exp(-2j * np.pi * np.fft.rfftfreq(length)) - 1
    factors = 1 + p[:, :, None] * step
    everything = factors.prod(axis=1, keepdims=True) * np.exp(missed * step)
    others = np.fft.irfft(everything / factors, length).clip(min=0)
    return p[:, :, None] * others, _empty_probability(p, missed)


def _empty_probability(p: np.ndarray, missed: float) -> np.ndarray:
    return (1 - p).prod(axis=1) * np.exp(-missed)
