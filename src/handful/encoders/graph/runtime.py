"""A transformer on ONNX Runtime."""

import os
import platform
import threading
from collections.abc import Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np

from handful.core.batches import States
from handful.core.checkpoint import Checkpoint
from handful.core.errors import HandfulError, option
from handful.encoders.architectures.families import transformer_of
from handful.encoders.graph.attention import packed_attention
from handful.encoders.graph.nodes import Nodes, Signature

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
    options.enable_mem_pattern = False  # Batches differ in shape, so no memory plan is reused.
    return options


class RuntimeNetwork:
    """A transformer's network on ONNX Runtime.

    It is fastest with a batch on each core, so only a lone batch is shared between cores.
    """

    def __init__(self, checkpoint: Checkpoint, device: str = "cpu") -> None:
        self.one_core = device == "cpu"
        self.backend = f"onnxruntime {onnxruntime.__version__} {platform.machine()} {device}"
        # On a CPU, smaller batches waste the matrix kernels, and larger ones the cache.
        self.batch_tokens = 384 if self.one_core else 16384
        self._checkpoint = checkpoint if self.one_core else checkpoint.at("float32")
        self._device = device
        self._sessions: dict[int, Any] = {}
        self._lock = threading.Lock()
        tables = transformer_of(checkpoint, Nodes())
        self._words, self._positions = tables.words, tables.positions

    def states(self, ids: Sequence[Sequence[int]], threads: int) -> States:
        """Run the texts end to end, without padding.

        Padding could change the last bits of a sum, which int8 would magnify.
        """
        threads = min(threads, _MOST_THREADS) if self.one_core else 1
        with self._lock:
            if threads not in self._sessions:
                self._sessions[threads] = self._session(threads)
        lengths = np.array([len(text_ids) for text_ids in ids])
        ends = np.cumsum(lengths)
        rows = self._words[np.fromiter(chain.from_iterable(ids), np.int64, ends[-1])]
        rows += self._positions[np.arange(ends[-1]) - np.repeat(ends - lengths, lengths)]
        # A group is a run of texts of one length, and this finds the last text of each.
        group_ends = np.flatnonzero(np.diff(lengths, append=0))
        groups = np.column_stack(
            [[0, *ends[group_ends[:-1]]], ends[group_ends], lengths[group_ends]]
        )
        outputs = self._sessions[threads].run(None, {"rows": rows, "groups": groups})
        spans = [*pairwise([0, *ends.tolist()])]
        return States(*([states[start:end] for start, end in spans] for states in outputs))

    def _session(self, threads: int) -> Any:
        node = Nodes()
        attend = packed_attention(node, "groups", self._checkpoint.config.max_tokens)
        states = transformer_of(self._checkpoint, node).states("rows", attend)
        rows = (np.float32, ("tokens", self._words.shape[1]))
        inputs: Signature = {"rows": rows, "groups": (np.int64, ("groups", 3))}
        graph = node.serialised(inputs, dict.fromkeys(states, rows), whole=False)
        options = _options(threads)
        weights = node.large_constants()
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in weights.values()]
        options.add_external_initializers(list(weights), values)
        cuda = {"device_id": self._device.partition(":")[2] or 0, "use_tf32": 0}
        gpu = [] if self.one_core else [(_CUDA, cuda)]
        session = onnxruntime.InferenceSession(graph, options, [*gpu, "CPUExecutionProvider"])
        if gpu and _CUDA not in session.get_providers():  # It has fallen back to the CPU.
            raise HandfulError(
                f"ONNX Runtime could not start the device {self._device}. Check its driver and "
                f"CUDA libraries, or use {option('device', 'cpu')}."
            )
        return session
