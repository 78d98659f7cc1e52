"""Opening a saved model on a device."""

from functools import partial
from pathlib import Path

from handful.core.model import Predictor
from handful.encoders.opening import open_encoder
from handful.storage.folder import read_model


def load_model(folder: Path, device: str = "auto") -> Predictor:
    return read_model(folder, partial(open_encoder, device=device))
