"""The prediction server, which serves a saved model over HTTP."""
