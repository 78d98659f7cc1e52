"""From an encoder's name to a local folder."""

from dataclasses import dataclass
from pathlib import Path

from handful.core.errors import HandfulError, option
from handful.core.notices import note

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_ALIASES = {"default": DEFAULT_ENCODER, "multilingual": MULTILINGUAL_ENCODER}

CONFIG, TOKENIZER, WEIGHTS = REQUIRED_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_OPTIONAL_FILES = (
    "modules.json",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
    "tokenizer_config.json",
)


@dataclass(frozen=True)
class Location:
    folder: Path
    name: str
    revision: str | None  # the hub's commit; None for a local folder


def full_name(name: str) -> str:
    return _ALIASES.get(name, name)


def lasting_name(name: str) -> str:
    """A name that means the same from another working folder."""
    path = Path(name).expanduser()
    return str(path.resolve()) if name not in _ALIASES and path.exists() else full_name(name)


def locate(name: str) -> Location:
    """Find a folder, an alias or a hub name. The network is used only if it is not yet cached."""
    name = full_name(name)
    folder = Path(name).expanduser()
    if folder.is_dir():
        _require_files(name, [file for file in REQUIRED_FILES if (folder / file).is_file()])
        return Location(folder, folder.resolve().name, None)
    if folder.is_absolute() or name.startswith(".") or name.count("/") > 1:
        raise HandfulError(
            f"The encoder folder {name} does not exist. Check the path, or give a hub name "
            f"such as {DEFAULT_ENCODER}."
        )
    folder = _cached(name) or _download(name)
    return Location(folder, name, folder.name)


def _cached(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        paths = [try_to_load_from_cache(name, file) for file in REQUIRED_FILES]
    except ValueError:  # not a valid hub name, which the download will say
        return None
    return Path(str(paths[0])).parent if all(isinstance(path, str) for path in paths) else None


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download, model_info

    try:
        # Unlike a download, this fails at once where there is no connection.
        present = [file.rfilename for file in model_info(name, timeout=30).siblings or ()]
        _require_files(name, present)
        note(f"Downloading the encoder {name}. This happens once.")
        # The weights come last, so that a download that was cut short never looks complete.
        for file in (*_OPTIONAL_FILES, *REQUIRED_FILES):
            if file in present:
                path = hf_hub_download(name, file)
    except HandfulError:
        raise
    except Exception as error:  # the hub's client raises its own, its HTTP library's and the OS's
        reason = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        raise HandfulError(
            f'Could not download the encoder "{name}" from huggingface.co ({reason}). Check the '
            f"name and your connection. To work offline, give {option('encoder')} a folder that "
            "holds the encoder, or a saved Handful model."
        ) from error
    return Path(path).parent


def _require_files(name: str, present: list[str]) -> None:
    missing = [file for file in REQUIRED_FILES if file not in present]
    if missing:
        raise HandfulError(
            f'The encoder "{name}" has no {" and no ".join(missing)}. Choose another, or load it '
            "with Transformers and write model and tokenizer to a folder with save_pretrained."
        )
