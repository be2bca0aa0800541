"""What learns from arrays and rows: rankers, their solvers, and RankLib."""
