"""Fitting a model to a dataset, updating it, predicting with it and evaluating it."""
