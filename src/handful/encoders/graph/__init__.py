"""Writing a network as an ONNX graph, and running it."""
