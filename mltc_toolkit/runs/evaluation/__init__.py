"""Scores runs against gold labels, as trec_eval does where it has the measure."""

from mltc_toolkit.runs.evaluation.measures import Measure, evaluate, per_document

__all__ = ["Measure", "evaluate", "per_document"]
