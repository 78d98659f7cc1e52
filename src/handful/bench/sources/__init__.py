"""The public data of the papers, from its homes into the files that the benchmarks read."""
