"""The baselines of Azarbonyad et al. (2019)."""
