"""The classifiers that turn vectors into labels, written with NumPy and SciPy alone."""
