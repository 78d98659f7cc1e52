"""All PyTorch code. Import it only after `require_extra("train", ...)`."""
