"""Opening a saved model on a device."""

import zipfile
import zlib
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from handful.core.errors import HandfulError
from handful.core.limits import check_unpacked_size
from handful.core.model import Predictor
from handful.encoders.opening import open_encoder
from handful.storage.folder import read_model
from handful.storage.manifest import MANIFEST


def load_model(path: Path, device: str = "auto") -> Predictor:
    """Open a model from its folder, or from a ZIP file of that, such as the workbench gives."""
    if not (path.is_file() and zipfile.is_zipfile(path)):
        return read_model(path, partial(open_encoder, device=device))
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        return load_model(_unpack(path, Path(scratch)), device)


def _unpack(path: Path, scratch: Path) -> Path:
    """Extract the archive into `scratch`, and return the model's folder there."""
    try:
        with zipfile.ZipFile(path) as archive:
            if not any(Path(name).name == MANIFEST for name in archive.namelist()):
                raise HandfulError(f"{path} is not a Handful model. Give a model's folder.")
            size = sum(member.file_size for member in archive.infolist())
            check_unpacked_size(str(path), path.stat().st_size, size)
            archive.extractall(scratch)
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise HandfulError(f"Cannot unpack {path} ({error}). Download it again.") from error
    return min(scratch.rglob(MANIFEST), key=lambda file: len(file.parts)).parent
