"""A user's rows, questions, codebooks and judgements, and the datasets that are made of them."""
