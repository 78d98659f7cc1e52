"""The values that every layer shares, with errors and small maths."""
