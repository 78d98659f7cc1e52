"""Other forms of a model: compressed, and exported to ONNX."""
