"""The tools that Handful is compared with, run as their own documentation runs them."""

import contextlib
import json
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from handful.bench.logistic import fit_logistic, logistic_probabilities
from handful.bench.runtimes import Int8OnOnnxRuntime, Int8OnOpenVino, OnOpenVino
from handful.bench.tasks import Rows
from handful.core.arrays import Floats
from handful.core.errors import HandfulError, require_extra
from handful.core.labels import Label, name_as_words, ordered
from handful.encoders.hub import FAST_ENCODER, full_name, locate
from handful.learning.options import FitOptions


@dataclass(frozen=True)
class Logistic:
    """Logistic regression (C = 100) on the vectors of sentence-transformers."""

    packages: ClassVar[tuple[str, ...]] = ("sentence_transformers",)
    backend: ClassVar[str] = "torch"

    labels: Sequence[Label]
    encoder: Any
    weights: Floats  # The shape is [labels, width + 1], and the last column is the bias.

    @classmethod
    def fit(cls, rows: Rows, fitting: FitOptions) -> Self:
        from sentence_transformers import SentenceTransformer

        folder, device = _folder(fitting), _device(fitting)
        encoder = SentenceTransformer(folder, device=device, backend=cls.backend)
        weights = fit_logistic(encoder.encode(list(rows.texts)), rows.labels)
        return cls(ordered(rows.labels), encoder, weights)

    def probabilities(self, texts: Sequence[str]) -> Floats:
        return logistic_probabilities(self.encoder.encode(list(texts)), self.weights)

    def save(self, folder: Path) -> None:
        self.encoder.save(str(folder))
        (folder / "head.json").write_text(json.dumps([self.labels, self.weights.tolist()]))

    @classmethod
    def load(cls, folder: Path) -> Self:
        from sentence_transformers import SentenceTransformer

        labels, weights = json.loads((folder / "head.json").read_text())
        encoder = SentenceTransformer(str(folder), device="cpu", backend=cls.backend)
        return cls(labels, encoder, np.array(weights))


class LogisticOnOnnx(Logistic):
    packages = ("sentence_transformers", "optimum")
    backend = "onnx"


@dataclass(frozen=True)
class SetFit:
    """SetFit with its paper's settings: 20 iterations of pairs, batches of 16, one epoch."""

    packages: ClassVar[tuple[str, ...]] = ("sentence_transformers", "setfit")

    labels: Sequence[Label]
    model: Any

    @classmethod
    def fit(cls, rows: Rows, fitting: FitOptions) -> Self:
        from datasets import Dataset
        from setfit import SetFitModel, Trainer, TrainingArguments

        labels = ordered(rows.labels)
        columns = {"text": list(rows.texts), "label": [labels.index(y) for y in rows.labels]}
        model = SetFitModel.from_pretrained(_folder(fitting), device=_device(fitting))
        # Its trainer prints to standard output, where the results go.
        with tempfile.TemporaryDirectory() as scratch, contextlib.redirect_stdout(sys.stderr):
            arguments = TrainingArguments(
                output_dir=scratch,
                num_iterations=20,
                batch_size=16,
                num_epochs=1,
                seed=fitting.seed,
                save_strategy="no",
                report_to="none",
                show_progress_bar=False,
            )
            Trainer(model=model, args=arguments, train_dataset=Dataset.from_dict(columns)).train()
        return cls(labels, model)

    def probabilities(self, texts: Sequence[str]) -> Floats:
        return np.asarray(self.model.predict_proba(list(texts), as_numpy=True))

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        (folder / "labels.json").write_text(json.dumps(self.labels))

    @classmethod
    def load(cls, folder: Path) -> Self:
        from setfit import SetFitModel

        labels = json.loads((folder / "labels.json").read_text())
        return cls(labels, SetFitModel.from_pretrained(str(folder), device="cpu"))


class SetFitWithNames(SetFit):
    """SetFit that is given each label's name, in words, as one more example of that label."""

    @classmethod
    def fit(cls, rows: Rows, fitting: FitOptions) -> Self:
        names = {y: name for y in ordered(rows.labels) if (name := name_as_words(y))}
        return super().fit(Rows((*rows.texts, *names.values()), (*rows.labels, *names)), fitting)


@dataclass(frozen=True)
class Entailment:
    """Zero-shot classification by entailment (Yin et al., 2019).

    It asks whether a text entails "This example is NAME.", once for each label. It reads no
    example.
    """

    packages: ClassVar[tuple[str, ...]] = ("transformers",)
    save = load = None

    labels: Sequence[Label]
    pipeline: Any

    @classmethod
    def fit(cls, rows: Rows, fitting: FitOptions) -> Self:
        from transformers import pipeline

        task, model = "zero-shot-classification", "facebook/bart-large-mnli"
        return cls(ordered(rows.labels), pipeline(task, model, device=_device(fitting)))

    def probabilities(self, texts: Sequence[str]) -> Floats:
        names = [name_as_words(label) or str(label) for label in self.labels]
        replies = self.pipeline(list(texts), names, batch_size=len(names))
        scores = (dict(zip(reply["labels"], reply["scores"], strict=True)) for reply in replies)
        return np.array([[score_of[name] for name in names] for score_of in scores])


PEERS: dict[str, Any] = {
    "logistic": Logistic,
    "logistic-onnx": LogisticOnOnnx,
    "minilm-int8": Int8OnOnnxRuntime,
    "minilm-openvino": OnOpenVino,
    "minilm-openvino-int8": Int8OnOpenVino,
    "entailment": Entailment,
    "setfit": SetFit,
    "setfit-names": SetFitWithNames,
}
# The packages to install for those peers that the "peers" extra does not cover.
_SEPARATE_PACKAGES = {
    "logistic-onnx": '"sentence-transformers[onnx]"',
    "minilm-openvino": "openvino",
    "minilm-openvino-int8": "openvino nncf",
}


def _folder(fitting: FitOptions) -> str:
    """Return the folder that Handful reads. Peers add no prefix, since their users would not."""
    return str(locate(fitting.encoder).folder)


def _device(fitting: FitOptions) -> str | None:
    return None if fitting.device == "auto" else fitting.device


def versions(name: str) -> dict[str, str]:
    """Map each package of a peer to its version, or say how to install what is missing."""
    if name in _SEPARATE_PACKAGES and not all(map(find_spec, PEERS[name].packages)):
        raise HandfulError(f"The peer {name} needs: pip install {_SEPARATE_PACKAGES[name]}")
    require_extra("peers", f"The peer {name}", *PEERS[name].packages)
    return {package: version(package) for package in PEERS[name].packages}


def installed_peers(encoder: str) -> list[str]:
    """Return the installed peers that can run this encoder, and whose speed is worth measuring."""
    unsuited: list[type] = [SetFitWithNames, Entailment]
    if full_name(encoder) != FAST_ENCODER:
        unsuited += [Int8OnOnnxRuntime, OnOpenVino, Int8OnOpenVino]
    names = (name for name, peer in PEERS.items() if peer not in unsuited)
    return [name for name in names if all(map(find_spec, PEERS[name].packages))]
