"""From texts to vectors. Only unusual architectures and GPUs need PyTorch."""
