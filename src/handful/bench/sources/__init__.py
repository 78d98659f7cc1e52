"""Loaders that download the papers' public data, and write the files that the benchmarks read."""
