"""Encoders that run in PyTorch."""
