"""Other systems' runs, as features and as candidates."""
