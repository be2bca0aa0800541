"""The review desk: batches of records, the queue that hands them out, and people's verdicts."""
