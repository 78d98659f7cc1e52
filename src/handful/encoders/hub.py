"""From an encoder's name to a local folder."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from handful.core.errors import HandfulError, option
from handful.core.notices import note, warn

# A name may end in "@" and a revision. The defaults are pinned, so that they mean one thing.
DEFAULT_ENCODER = "intfloat/e5-small-v2@ffb93f3bd4047442299a41ebb6fa998a38507c52"
BEST_ENCODER = "intfloat/e5-base-v2@f52bf8ec8c7124536f0efb74aca902b2995e5bcd"
FAST_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_ALIASES = {
    "default": DEFAULT_ENCODER,
    "fast": FAST_ENCODER,
    "best": BEST_ENCODER,
    "multilingual": MULTILINGUAL_ENCODER,
}
# The aliases read this many tokens. Twice as many would take over twice as long on long texts.
_MAX_TOKENS = 256
_TIMEOUT_SECONDS = 5  # The hub is taken to be out of reach if it is silent for this long.
CONFIG, TOKENIZER, WEIGHTS = REQUIRED_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_CARD, _MODULES = "README.md", "modules.json"
_OPTIONAL_FILES = (
    _CARD,
    _MODULES,
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
    "tokenizer_config.json",
    f"[0-9]_*/{CONFIG}",
    f"[0-9]_*/{WEIGHTS}",
)


@dataclass(frozen=True)
class Location:
    """The folder that holds an encoder's files, and the name that it goes by."""

    folder: Path
    name: str
    revision: str | None  # The hub's commit, or None for a local folder.
    max_tokens: int | None = None

    def languages(self) -> list[str]:
        """Return the languages that the encoder's model card names."""
        english = (DEFAULT_ENCODER, BEST_ENCODER, FAST_ENCODER)
        if self.name in (name.partition("@")[0] for name in english):
            return ["en"]  # Their cards are long, and slow to parse.
        from huggingface_hub import metadata_load

        with suppress(Exception):  # A card is optional, and may hold anything.
            named = (metadata_load(self.folder / _CARD) or {})["language"]
            return [named] if isinstance(named, str) else [*map(str, named)]
        return []


def full_name(name: str) -> str:
    return _ALIASES.get(name, name)


def lasting_name(name: str) -> str:
    """Return a name that means the same from another working folder, and in a later release."""
    path = Path(name).expanduser()
    return str(path.resolve()) if name not in _ALIASES and path.exists() else full_name(name)


def locate(name: str) -> Location:
    """Find the encoder for a folder, an alias or a hub name, and download it if need be."""
    name = full_name(name)
    folder = Path(name).expanduser()
    if folder.is_dir():
        _require_files(name, folder)
        folder = folder.resolve()
        if folder.parent.name == "snapshots":  # The folder is in the hub's cache.
            hub_name = folder.parents[1].name.removeprefix("models--").replace("--", "/")
            return Location(folder, hub_name, folder.name)
        return Location(folder, folder.name, None)
    if folder.is_absolute() or name.startswith(".") or name.count("/") > 1:
        raise HandfulError(
            f"The encoder folder {name} does not exist. Check the path, or give a hub name "
            f"such as {FAST_ENCODER}."
        )
    repository, _, revision = name.partition("@")
    snapshot = _fetch(repository, revision or None)
    _require_files(repository, snapshot)
    limit = _MAX_TOKENS if name in _ALIASES.values() else None
    return Location(snapshot, repository, snapshot.name, limit)


def _fetch(repository: str, revision: str | None) -> Path:
    """Return the encoder's folder in the hub's cache, and explain any failure to get it."""
    from huggingface_hub.errors import GatedRepoError

    try:
        return _snapshot(repository, revision)
    except GatedRepoError as error:
        raise HandfulError(
            f'The encoder "{repository}" is gated. Ask for access on its page at huggingface.co, '
            "and then log in with `hf auth login`, or set HF_TOKEN."
        ) from error
    except Exception as error:  # The client raises its own errors, its HTTP library's and the OS's.
        reason = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        raise HandfulError(
            f'Could not download the encoder "{repository}" from huggingface.co ({reason}). Check '
            f"the name and your connection. To work offline, give {option('encoder')} a folder "
            "that holds the encoder, or a saved Handful model."
        ) from error


def _snapshot(repository: str, revision: str | None) -> Path:
    """Return the cached folder if it is complete, and otherwise download what it lacks.

    One call of `snapshot_download` is not enough. It asks the hub about a branch even when every
    file is cached, and its first request has no time limit.
    """
    from huggingface_hub import get_cached_repo_tree, model_info, snapshot_download
    from huggingface_hub.errors import CachedRepoTreeNotFoundError, LocalEntryNotFoundError

    files = [*REQUIRED_FILES, *_OPTIONAL_FILES]
    download = partial(snapshot_download, repository, revision=revision, allow_patterns=files)
    cached = None
    with suppress(LocalEntryNotFoundError, CachedRepoTreeNotFoundError):
        # The client checks the folder against the list of files that it saved with a download.
        cached = Path(download(local_files_only=True))
        if not all((cached / file).exists() for file in (*REQUIRED_FILES, _MODULES)):
            # Transformers saves no such list, and leaves out the files that say how to pool.
            get_cached_repo_tree(repository, revision=revision)
        return cached
    try:
        model_info(repository, revision=revision, timeout=_TIMEOUT_SECONDS)
    except Exception:
        if cached and (cached / WEIGHTS).exists():  # What Transformers cached works offline.
            warn(
                f"Only part of {repository} is cached, and the hub cannot be reached. Its token "
                "vectors will be averaged, which may not be how it was trained. Fit once with a "
                "connection to fetch the rest."
            )
            return cached
        raise
    note(f"Downloading the encoder {repository}. This happens once.")
    return Path(download())


def _require_files(name: str, folder: Path) -> None:
    missing = [file for file in REQUIRED_FILES if not (folder / file).is_file()]
    if missing:
        raise HandfulError(
            f'The encoder "{name}" has no {" and no ".join(missing)}. Choose another, or load it '
            "with Transformers and write model and tokenizer to a folder with save_pretrained."
        )
