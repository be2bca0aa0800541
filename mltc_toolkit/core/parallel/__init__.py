"""Runs batches of work side by side, and returns their results in order."""

from mltc_toolkit.core.parallel.batches import keeping_workers, map_batches, map_threads

__all__ = ["keeping_workers", "map_batches", "map_threads"]
