"""Labelling by hand, while a model learns beside the person."""
