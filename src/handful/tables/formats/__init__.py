"""One file for each format that a table is read from and written to."""
