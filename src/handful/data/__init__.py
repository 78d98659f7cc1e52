"""Examples, labels, and the tables that they come in."""
