"""From one run to another, and from a run to its scores and reports."""
