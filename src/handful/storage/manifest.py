"""The manifest, which says what a model folder holds and has a checksum for each file."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from handful.core.errors import HandfulError, option

MANIFEST = "manifest.json"
MODEL, PRETRAINED = "handful-model", "handful-pretrained"
FORMAT_VERSIONS = {MODEL: 4, PRETRAINED: 3}
_MAKERS = {MODEL: "handful fit EXAMPLES", PRETRAINED: "handful pretrain DATA"}


def format_in(folder: Path) -> str | None:
    """Return the format that a folder claims to have: `MODEL`, `PRETRAINED` or None."""
    if not _is_inside(folder / MANIFEST, folder):
        return None
    try:
        name = json.loads((folder / MANIFEST).read_bytes())["format"]
        return name if name in _MAKERS else None
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return None


def model_id(folder: Path) -> str:
    """Return the id of a saved model. Nothing is checked, so load the model first."""
    return str(json.loads((folder / MANIFEST).read_bytes())["id"])


def unlisted_files(folder: Path) -> list[str]:
    """Return the files in a model's folder that its manifest does not list."""
    listed_files = json.loads((folder / MANIFEST).read_bytes()).get("files") or ()
    return [name for name in _files(folder) if name != MANIFEST and name not in listed_files]


def write_manifest(folder: Path, contents: Mapping[str, Any], form: str) -> None:
    """Write the manifest. Call this last, since it lists every file that the folder holds."""
    manifest = {"format": form, "format_version": FORMAT_VERSIONS[form], **contents}
    manifest["files"] = {name: _checksum(folder / name) for name in _files(folder)}
    manifest["id"] = _identifier(manifest)
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
    # safetensors writes files that only their owner can read, which a service then cannot.
    for weights in folder.rglob("*.safetensors"):
        weights.chmod((folder / MANIFEST).stat().st_mode)


def read_manifest(folder: Path, form: str) -> dict[str, Any]:
    """Return the manifest, once it and every file that it lists have passed their checksums."""
    if not folder.exists():
        raise HandfulError(
            f"The model {folder} does not exist. Check the path, or make it with: "
            f"{_MAKERS[form]} -o {folder}"
        )
    if not (folder / MANIFEST).is_file():
        raise HandfulError(
            f"{folder} is not a Handful model, or is damaged: it has no {MANIFEST}. Give the "
            f"folder that `{_MAKERS[form]}` wrote."
        )
    for path in folder.rglob("*"):
        if not _is_inside(path, folder):
            fault = "is a link that leads outside the folder, or is not a plain file"
            raise damaged(folder, path.relative_to(folder).as_posix(), fault)
    if (claimed := format_in(folder)) is None:
        raise damaged(folder, MANIFEST, "is not a Handful manifest")
    if claimed != form:
        raise HandfulError(
            f"{folder} is pretrained, and has no labels yet. Fit a model with "
            f"{option('pretrained', str(folder))}."
            if claimed == PRETRAINED
            else f"{folder} is a fitted model. Give a folder that `handful pretrain` wrote."
        )
    manifest: dict[str, Any] = json.loads((folder / MANIFEST).read_bytes())
    version = manifest.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSIONS[form]:
        raise HandfulError(
            f"{folder / MANIFEST} has format version {version}, and this Handful reads up to "
            f"{FORMAT_VERSIONS[form]}. Upgrade Handful."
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


def _is_inside(path: Path, folder: Path) -> bool:
    """Return whether a path is a plain file or folder that lies in the folder, links resolved.

    In the hub's cache, a snapshot's files are links to the blobs beside it, which count as inside.
    """
    home = folder.resolve()
    homes = [home, *(p.with_name("blobs") for p in home.parents if p.name == "snapshots")]
    return (path.is_file() or path.is_dir()) and any(map(path.resolve().is_relative_to, homes))


def _files(folder: Path) -> list[str]:
    paths = (path for path in folder.rglob("*") if path.is_file())
    return sorted(path.relative_to(folder).as_posix() for path in paths)


def _checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _identifier(manifest: Mapping[str, Any]) -> str:
    """Hash the rest of the manifest, to name the model and to show whether it was edited."""
    rest = {key: value for key, value in manifest.items() if key != "id"}
    return hashlib.sha256(json.dumps(rest, sort_keys=True).encode()).hexdigest()[:16]
