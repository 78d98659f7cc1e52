"""A BERT-family network on ONNX Runtime."""

import os
import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from handful.core.checkpoint import Checkpoint
from handful.core.errors import HandfulError
from handful.encoders.architectures.bert import Transformer
from handful.encoders.graph.nodes import Nodes
from handful.encoders.views import States

# The runtime reads this once, as it is imported, and would otherwise report usage to its maker.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

onnxruntime.disable_telemetry_events()

_CUDA = "CUDAExecutionProvider"
# A small network's matrices do not share well between more cores than this.
_MOST_THREADS = 4


def runtime_has_cuda() -> bool:
    return _CUDA in onnxruntime.get_available_providers()


def cpu_session(graph: bytes) -> Any:
    return onnxruntime.InferenceSession(graph, _options(1), ["CPUExecutionProvider"])


def _options(threads: int) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # batches differ in shape, so no plan is reused
    return options


class RuntimeNetwork:
    """It is fastest with a batch on each core. Only a lone batch is shared between cores."""

    def __init__(self, checkpoint: Checkpoint, device: str = "cpu") -> None:
        self.one_core = device == "cpu"
        # Int8 would magnify the last bits by which padding can change a sum, so there is none.
        self.pads = False
        # On a CPU, smaller batches waste the matrix kernels, and larger ones the cache.
        self.batch_tokens = 384 if self.one_core else 16384
        self._checkpoint = checkpoint if self.one_core else checkpoint.at("float32")
        self._device = device
        self._sessions: dict[int, Any] = {}
        self._lock = threading.Lock()
        tables = Transformer(checkpoint, Nodes())
        self._words, self._positions = tables.words, tables.positions

    def states(self, ids: NDArray[np.int64], lengths: NDArray[np.int32], threads: int) -> States:
        threads = min(threads, _MOST_THREADS) if self.one_core else 1
        with self._lock:
            if threads not in self._sessions:
                self._sessions[threads] = self._session(threads)
        embedded = self._words[ids] + self._positions[: ids.shape[1]]
        return States(*self._sessions[threads].run(None, {"embedded": embedded}))

    def _session(self, threads: int) -> Any:
        node = Nodes()
        states = Transformer(self._checkpoint, node).states("embedded")
        form = (np.float32, ("batch", "tokens", self._words.shape[1]))
        graph = node.serialised({"embedded": form}, dict.fromkeys(states, form), whole=False)
        options = _options(threads)
        weights = node.large_constants()
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in weights.values()]
        options.add_external_initializers(list(weights), values)
        gpu = [] if self.one_core else [(_CUDA, {"device_id": self._device.partition(":")[2] or 0})]
        session = onnxruntime.InferenceSession(graph, options, [*gpu, "CPUExecutionProvider"])
        if gpu and _CUDA not in session.get_providers():  # it would fall back to the CPU
            raise HandfulError(
                f"ONNX Runtime could not start the device {self._device}. Check its driver and "
                "CUDA libraries, or use --device cpu."
            )
        return session
