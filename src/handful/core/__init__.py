"""The data types that every layer shares, with errors, notices and small array functions."""
