"""The first paper's study (Azarbonyad, Dehghani, Marx and Kamps, 2019), on any corpus."""
