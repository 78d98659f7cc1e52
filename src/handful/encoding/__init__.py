"""From texts to vectors, without PyTorch."""
