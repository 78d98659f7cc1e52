"""Meta-training from Python."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from handful.core.errors import HandfulError
from handful.learning.options import FitOptions
from handful.learning.pretrain import pretrain_folder
from handful.tables.inputs import as_dataset


def pretrain(
    X: Any,
    y: Any = None,
    *,
    output: str | PathLike[str],
    method: str = "protonet",
    encoder: str | PathLike[str] = "default",
    extractor: bool = False,
    mi: float = 0.0,
    validation: tuple[Any, Any] | None = None,
    preset: str = "default",
    word_vectors: str | PathLike[str] | None = None,
    device: str = "auto",
    settings: Mapping[str, Any] | None = None,
    random_state: int | None = 0,
) -> float:
    """Meta-train on labels that have plenty of texts, for `Classifier(pretrained=output)`.

    `X` and `y` are as in `Classifier.fit`. `extractor` adds the difference extractor, and `mi` is
    the weight of its mutual-information loss. `validation` is a pair (texts, labels) with other
    labels; without it, a fifth of the labels are held out. A run that was cut short resumes.

    Returns the accuracy on validation episodes of the weights that were kept.
    """
    is_pair = isinstance(validation, tuple | list) and len(validation) == 2
    if validation is not None and not is_pair:
        raise HandfulError("validation is not a pair. Pass (texts, labels).")
    options = FitOptions.from_python(
        method, encoder, settings, random_state, preset, word_vectors, device
    )
    held = None if validation is None else as_dataset(*validation)
    options = options.with_extractor(extractor, mi)
    pretrained = pretrain_folder(as_dataset(X, y), held, options, Path(output))
    return float(max(pretrained.validation["accuracies"]))
