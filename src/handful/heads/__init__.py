"""From vectors to labels, in NumPy alone."""
