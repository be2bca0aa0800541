"""Models of whole label sets, and their decoding for instance F1 (Wang et al., 2018)."""
