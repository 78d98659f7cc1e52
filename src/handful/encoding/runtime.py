"""A BERT-family network on ONNX Runtime."""

import os

import numpy as np
from numpy.typing import NDArray

from handful.encoding.checkpoint import Checkpoint
from handful.encoding.graph import write_graph
from handful.model import Floats

# The runtime reads this once, as it is imported, and would otherwise report usage to its maker.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

onnxruntime.disable_telemetry_events()


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class RuntimeNetwork:
    """Each call runs on one core, and the encoder makes a call on every core.

    A small network's matrices are too small to share well between cores, so this is faster than
    letting the runtime split each operator.
    """

    batch_tokens = 512  # smaller batches waste the matrix kernels, and larger ones the cache

    def __init__(self, checkpoint: Checkpoint) -> None:
        graph = write_graph(checkpoint)
        self.workers = usable_cores()
        self._words, self._positions = graph.words, graph.positions
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        # The graph is fused already, and batches differ in shape, so no memory plan is reused.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.enable_mem_pattern = False
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(w) for w in graph.weights.values()]
        options.add_external_initializers(list(graph.weights), values)
        self._session = onnxruntime.InferenceSession(
            graph.serialised, options, providers=["CPUExecutionProvider"]
        )

    def states(self, ids: NDArray[np.int64], lengths: NDArray[np.int32]) -> Floats:
        embedded = self._words[ids] + self._positions[: ids.shape[1]]
        states: Floats = self._session.run(None, {"embedded": embedded, "lengths": lengths})[0]
        return states
