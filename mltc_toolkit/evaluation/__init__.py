"""Scores runs against gold labels, as trec_eval does where it has the measure."""

from mltc_toolkit.evaluation.measures import Measure, evaluate, per_document, per_label
from mltc_toolkit.evaluation.significance import paired_t_test

__all__ = ["Measure", "evaluate", "paired_t_test", "per_document", "per_label"]
