import numpy as np

from mltc_toolkit import FeatureTable
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.model.methods.earnings import earnings


def table(rows):
    random = np.random.default_rng(0)
    alone, twin, noise = random.normal(size=(3, rows))
    grades = random.random(rows) < 1 / (1 + np.exp(-2 * (alone + twin)))
    values = np.column_stack((alone, twin, twin, noise))
    names = "alone", "twin", "other-twin", "noise"
    return FeatureTable.from_arrays(
        values, np.arange(rows) // 10, np.arange(rows) % 10, grades, names
    )


def test_only_what_no_other_signal_knows_earns_anything():
    rows = table(10_000)
    found = earnings(
        rows, np.arange(len(rows)), {name: [name] for name in rows.feature_names}, Settings(jobs=2)
    )
    signals = {name: [name] for name in rows.feature_names}
    assert found == earnings(rows, np.arange(len(rows)), signals, Settings(jobs=1))
    assert found.pop("alone").loss_increase > 0.3
    assert max(earning.loss_increase for earning in found.values()) < 0.01
    assert found["twin"].gain + found["other-twin"].gain > 0.4 > 0.02 > found["noise"].gain


def test_a_few_rows_tell_nothing():
    assert earnings(table(500), np.arange(50), {"alone": ["alone"]}, Settings(jobs=2)) == {}
