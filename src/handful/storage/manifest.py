"""The manifest: what a model folder holds, and the proof that it is whole."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from handful.errors import HandfulError

MANIFEST = "manifest.json"
FORMAT = "handful-model"
FORMAT_VERSION = 1


def is_model(folder: Path) -> bool:
    try:
        return bool(json.loads((folder / MANIFEST).read_bytes())["format"] == FORMAT)
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return False


def write_manifest(folder: Path, contents: Mapping[str, Any]) -> None:
    """Write it last: it lists every file that the folder holds by then."""
    manifest = {"format": FORMAT, "format_version": FORMAT_VERSION, **contents}
    manifest["files"] = {name: _checksum(folder / name) for name in _files(folder)}
    manifest["id"] = _identifier(manifest)
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")


def read_manifest(folder: Path) -> dict[str, Any]:
    """The manifest, once it and every file that it lists have passed their checksums."""
    if not folder.exists():
        raise HandfulError(
            f"The model {folder} does not exist. Check the path, or make it with: "
            f"handful fit EXAMPLES -o {folder}"
        )
    if not (folder / MANIFEST).is_file():
        raise HandfulError(
            f"{folder} is not a Handful model, or is damaged: it has no {MANIFEST}. Give the "
            "folder that `handful fit` wrote."
        )
    if not is_model(folder):
        raise damaged(folder, MANIFEST, "is not a Handful manifest")
    manifest: dict[str, Any] = json.loads((folder / MANIFEST).read_bytes())
    version = manifest.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise HandfulError(
            f"{folder / MANIFEST} has format version {version}, and this Handful reads up to "
            f"{FORMAT_VERSION}. Upgrade Handful."
        )
    if manifest.get("id") != _identifier(manifest) or not isinstance(manifest.get("files"), dict):
        raise damaged(folder, MANIFEST, "has been edited")
    present = _files(folder)
    for name, checksum in manifest["files"].items():
        if name not in present:
            raise damaged(folder, name, "is missing")
        if _checksum(folder / name) != checksum:
            raise damaged(folder, name, "was cut short or changed")
    return manifest


def damaged(folder: Path, file: str, fault: str) -> HandfulError:
    return HandfulError(
        f"The model {folder} is damaged: {file} {fault}. Copy the whole folder again from its "
        "source, or fit the model again."
    )


def _files(folder: Path) -> list[str]:
    paths = (path for path in folder.rglob("*") if path.is_file())
    return sorted(path.relative_to(folder).as_posix() for path in paths)


def _checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _identifier(manifest: Mapping[str, Any]) -> str:
    """A hash of all the rest, files included: it names the model and guards the manifest."""
    rest = {key: value for key, value in manifest.items() if key != "id"}
    return hashlib.sha256(json.dumps(rest, sort_keys=True).encode()).hexdigest()[:16]
