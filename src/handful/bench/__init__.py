"""Benchmarks: tasks, peers, stored results and their tables."""
