"""Runs batches of work side by side, and returns their results in order."""

from mltc_toolkit.core.parallel.batches import map_batches, map_threads

__all__ = ["map_batches", "map_threads"]
