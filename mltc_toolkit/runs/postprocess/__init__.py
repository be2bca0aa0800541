"""From one run to another: score propagation, and the thresholds that choose label sets."""

from mltc_toolkit.core.registry import Register, hookimpl


@hookimpl
def register_thresholds(register: Register) -> None:
    from mltc_toolkit.runs.postprocess.dynamic import DynamicThreshold
    from mltc_toolkit.runs.postprocess.expected_f1 import ExpectedF1
    from mltc_toolkit.runs.postprocess.fixed import Cutoff, Top
    from mltc_toolkit.runs.postprocess.precision import Precision

    for threshold in (Top, Cutoff, DynamicThreshold, ExpectedF1, Precision):
        register(threshold)
