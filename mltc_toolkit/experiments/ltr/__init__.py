"""The study of Azarbonyad et al. (2019), on any corpus."""
