"""From a dataset to a model, and from a model to scores: fit, update, predict and evaluate."""
