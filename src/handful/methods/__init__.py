"""The methods: each turns examples into an encoder and a scorer."""
