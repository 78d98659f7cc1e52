"""The benchmarks behind `handful bench`: their tasks, peers, stored results and tables."""
