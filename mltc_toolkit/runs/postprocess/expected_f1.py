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


@dataclass
class ExpectedF1(Threshold):
    """The set with the highest expected F1, from scores calibrated on a dev run."""

    name = "f1"
    learns = True
    #: How many of each document's best labels are candidates. By default 20, or twice the size
    #: that 99% of the gold sets stay within, if that is more.
    depth: int | None = None
    #: Also learn which labels the system overrates or underrates.
    by_label: bool = True

    def __post_init__(self) -> None:
        self.check("depth", self.depth is None or self.depth >= 1, "1 or more")

    def fit(self, run: Run, gold: Run) -> None:
        dev = Judged.shared(run, gold)
        large = np.quantile(dev.gold.sizes, 0.99)
        self._width = int(np.clip(dev.run.sizes.max(), 1, self.depth or max(20, 2 * large)))
        sample = np.arange(0, len(dev.run), 1 + len(dev.run) * self._width // _DEV_PAIRS)
        dev = Judged.of(dev.run.top(self._width), dev.gold.take(sample))
        self._model = ScoreModel.fit(dev, self.by_label)
        self._missed = float(np.mean(dev.gold.sizes - dev.hits))
        self._allows_empty = bool(dev.gold.sizes.min() == 0)

    def apply(self, run: Run) -> Run:
        run = run.top(self._width)
        probabilities = padded(run, self._model.probabilities(run), self._width)
        chosen = np.zeros(probabilities.shape, bool)
        size = max(1, _CELLS // self._width**2)
        for start in range(0, len(run), size):
            block = slice(start, start + size)
            chosen[block] = best_sets(probabilities[block], self._missed, self._allows_empty)
        return run.where(chosen[run.rows, run.ranks])

    def save(self) -> State:
        return {
            "width": self._width,
            "model": self._model.save(),
            "missed": self._missed,
            "allows_empty": self._allows_empty,
        }

    def load(self, state: State) -> None:
        self._width, self._missed = state["width"], state["missed"]
        self._model, self._allows_empty = ScoreModel.load(state["model"]), state["allows_empty"]


def best_sets(p: np.ndarray, missed: float, allows_empty: bool) -> np.ndarray:
    """What `gfm` would choose for independent labels, in quadratic time and not in cubic.

    Their best set of k labels is the k likeliest (Lewis, 1995), so only k is sought.
    """
    order = np.argsort(-p, axis=1, kind="stable")
    q, empty = set_size_probabilities(np.take_along_axis(p, order, axis=1), missed)
    sizes, true_sizes = np.arange(1, q.shape[1] + 1), np.arange(1, q.shape[2] + 1)
    expected = np.einsum("dks,ks->dk", q.cumsum(axis=1), 2 / np.add.outer(sizes, true_sizes))
    of_none = empty if allows_empty else np.full(len(p), -1)
    best_sizes = np.column_stack((of_none, expected)).argmax(axis=1)
    return np.argsort(order, axis=1) < best_sizes[:, None]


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
    return p[:, :, None] * others, (1 - p).prod(axis=1) * np.exp(-missed)
