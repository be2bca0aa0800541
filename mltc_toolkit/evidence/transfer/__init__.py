"""What a model of short documents says about a longer one, passage by passage."""
