"""Simulations that test what Handful says of its own answers, for `handful bench trust`."""
