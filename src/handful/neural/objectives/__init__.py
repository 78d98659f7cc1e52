"""One file for each loss of Mar and Liu (2022)."""
