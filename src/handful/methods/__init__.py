"""The methods, each of which turns examples into an encoder and a scorer."""
