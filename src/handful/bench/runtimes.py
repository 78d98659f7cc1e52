"""Peers for speed: MiniLM's published ONNX exports on other runtimes, with logistic regression."""

import atexit
import json
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from shutil import copy, rmtree
from tempfile import mkdtemp
from typing import Any, ClassVar, Self

import numpy as np
from tokenizers import Tokenizer

from handful.bench.logistic import fit_logistic, logistic_probabilities
from handful.bench.tasks import Rows
from handful.core.arrays import Floats, unit
from handful.core.errors import HandfulError, option
from handful.core.labels import Label, ordered
from handful.core.machine import usable_cores
from handful.encoders.hub import FAST_ENCODER, full_name
from handful.learning.options import FitOptions

_EXPORTS, _TOKENIZER = "Xenova/all-MiniLM-L6-v2", "tokenizer.json"
# These are as in sentence-transformers, which also sorts the texts by length.
_BATCH, _MAX_TOKENS = 32, 256

_Network = Callable[[dict[str, Any]], Floats]  # It maps the export's inputs to token states.


@dataclass
class Int8OnOnnxRuntime:
    """The published int8 export, on ONNX Runtime."""

    packages: ClassVar[tuple[str, ...]] = ("onnxruntime",)
    file: ClassVar[str] = "model_quantized.onnx"

    labels: Sequence[Label]
    files: tuple[Path, Path]  # The export and its tokenizer.
    weights: Floats

    def __post_init__(self) -> None:
        self._network = self.open_network(self.files[0])
        self._tokenizer = Tokenizer.from_file(str(self.files[1]))
        self._tokenizer.enable_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)

    @staticmethod
    def open_network(export: Path) -> _Network:
        from handful.encoders.graph.runtime import onnxruntime  # type: ignore[attr-defined]

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = usable_cores()
        session = onnxruntime.InferenceSession(export, options, ["CPUExecutionProvider"])
        return lambda inputs: session.run(None, inputs)[0]

    @classmethod
    def fit(cls, rows: Rows, fitting: FitOptions) -> Self:
        from huggingface_hub import hf_hub_download

        if full_name(fitting.encoder) != FAST_ENCODER:
            raise HandfulError(f"These exports are of MiniLM. Add {option('encoder', 'fast')}.")
        export, tokenizer = (hf_hub_download(_EXPORTS, f) for f in (f"onnx/{cls.file}", _TOKENIZER))
        peer = cls(ordered(rows.labels), (Path(export), Path(tokenizer)), np.zeros(0))
        peer.weights = fit_logistic(peer.vectors(rows.texts), rows.labels)
        return peer

    def vectors(self, texts: Sequence[str]) -> Floats:
        """Return each text's mean token state, scaled to unit length."""
        order = np.argsort([-len(text) for text in texts])
        sums = []
        for batch in np.split(order, range(_BATCH, len(order), _BATCH)):
            inputs = self.inputs([texts[at] for at in batch])
            mask = inputs["attention_mask"][:, None].astype("f4")
            sums.append((mask @ self._network(inputs))[:, 0])
        return unit(np.concatenate(sums))[np.argsort(order)]

    def inputs(self, texts: Sequence[str]) -> dict[str, Any]:
        tokens = self._tokenizer.encode_batch(texts)
        ids = np.array([encoding.ids for encoding in tokens])
        mask = np.array([encoding.attention_mask for encoding in tokens])
        return {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}

    def probabilities(self, texts: Sequence[str]) -> Floats:
        return logistic_probabilities(self.vectors(texts), self.weights)

    def save(self, folder: Path) -> None:
        folder.mkdir()
        export, tokenizer = self.files
        # An OpenVINO model is two files with the same stem.
        for file in (tokenizer, *export.parent.glob(f"{export.stem}.*")):
            copy(file, folder)
        (folder / "head.json").write_text(json.dumps([self.labels, self.weights.tolist()]))

    @classmethod
    def load(cls, folder: Path) -> Self:
        labels, weights = json.loads((folder / "head.json").read_text())
        return cls(labels, (folder / cls.file, folder / _TOKENIZER), np.array(weights))


class OnOpenVino(Int8OnOnnxRuntime):
    """The float32 export, which OpenVINO runs in bfloat16 where the processor has that."""

    packages: ClassVar[tuple[str, ...]] = ("openvino",)
    file = "model.onnx"

    @staticmethod
    def open_network(export: Path) -> _Network:
        from openvino import Core

        network = Core().compile_model(export, "CPU")
        return lambda inputs: network(inputs)[0]


class Int8OnOpenVino(OnOpenVino):
    """The export, quantised with NNCF as sentence-transformers does, calibrated on the examples."""

    packages = ("openvino", "nncf")
    file = "model.xml"

    @classmethod
    def fit(cls, rows: Rows, fitting: FitOptions) -> Self:
        import nncf
        from openvino import Core, save_model

        exact, folder = OnOpenVino.fit(rows, fitting), Path(mkdtemp(prefix="handful-"))
        atexit.register(rmtree, folder, ignore_errors=True)
        samples = nncf.Dataset([exact.inputs([text]) for text in rows.texts])
        network = Core().read_model(exact.files[0])
        with redirect_stdout(sys.stderr):  # Its progress must not mix with the results.
            network = nncf.quantize(network, samples, model_type=nncf.ModelType.TRANSFORMER)
        save_model(network, folder / cls.file)
        peer = cls(exact.labels, (folder / cls.file, exact.files[1]), np.zeros(0))
        peer.weights = fit_logistic(peer.vectors(rows.texts), rows.labels)
        return peer
