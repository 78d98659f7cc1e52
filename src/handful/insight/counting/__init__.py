"""How many rows have each label, corrected for the model's mistakes by a random sample."""
