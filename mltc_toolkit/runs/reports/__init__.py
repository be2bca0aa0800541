"""Tables, plots and HTML pages, for `evaluate`, the experiments and the benchmarks."""
