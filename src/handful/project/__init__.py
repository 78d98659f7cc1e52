"""A user's work: rows, questions, codebooks and judgements, and the only maker of training data."""
