"""The losses of Mar and Liu (2022), one in each module."""
