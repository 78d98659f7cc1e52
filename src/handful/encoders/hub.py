"""From an encoder's name to a local folder."""

from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from handful.core.embedded import text_key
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
# For the aliases. Reading twice as far would take over twice as long on long texts.
_MAX_TOKENS = 256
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
_STATED_POOLING = (_MODULES, "sentence_bert_config.json", f"1_Pooling/{CONFIG}")


class Unreachable(HandfulError):
    """The hub did not give the encoder."""


@dataclass(frozen=True)
class Location:
    folder: Path
    name: str
    revision: str | None  # the hub's commit; None for a local folder
    max_tokens: int | None = None

    def languages(self) -> list[str]:
        """Those that its model card names."""
        if self.name in (
            full_name(alias).partition("@")[0] for alias in ("default", "best", "fast")
        ):
            return ["en"]  # their cards are long, and slow to parse
        from huggingface_hub import metadata_load

        with suppress(Exception):  # a card is optional, and anyone may write one
            named = (metadata_load(self.folder / _CARD) or {})["language"]
            return [named] if isinstance(named, str) else [*map(str, named)]
        return []


def full_name(name: str) -> str:
    return _ALIASES.get(name, name)


def lasting_name(name: str) -> str:
    """A name that means the same from another working folder, and in a later release."""
    path = Path(name).expanduser()
    return str(path.resolve()) if name not in _ALIASES and path.exists() else full_name(name)


def locate(name: str) -> Location:
    """Find a folder, an alias or a hub name. The network is used only for files not yet cached."""
    name = full_name(name)
    folder = Path(name).expanduser()
    if folder.is_dir():
        _require_files(name, [file for file in REQUIRED_FILES if (folder / file).is_file()])
        folder = folder.resolve()
        if folder.parent.name == "snapshots":  # of the hub's cache
            own = folder.parents[1].name.removeprefix("models--").replace("--", "/")
            return Location(folder, own, folder.name)
        return Location(folder, folder.name, None)
    if folder.is_absolute() or name.startswith(".") or name.count("/") > 1:
        raise HandfulError(
            f"The encoder folder {name} does not exist. Check the path, or give a hub name "
            f"such as {FAST_ENCODER}."
        )
    found = _cached(name)
    if found is None:
        found = _download(name, None)
    elif not _is_whole(name, found):
        found = _completed(name, found)
    limit = _MAX_TOKENS if name in _ALIASES.values() else None
    return Location(found, name.partition("@")[0], found.name, limit)


def is_cached(name: str) -> bool:
    return _cached(full_name(name)) is not None


def _cached(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    repository, _, revision = name.partition("@")
    try:
        paths = [
            try_to_load_from_cache(repository, f, revision=revision or None) for f in REQUIRED_FILES
        ]
    except ValueError:  # not a valid hub name, which the download will say
        return None
    return Path(str(paths[0])).parent if all(isinstance(path, str) for path in paths) else None


def _is_whole(name: str, folder: Path) -> bool:
    """Transformers fetches none of the files that say how an encoder pools its tokens."""
    is_ours = name in _ALIASES.values()
    return _states_pooling(folder) if is_ours else _receipt(folder).exists()


def _states_pooling(folder: Path) -> bool:
    return all((folder / file).is_file() for file in _STATED_POOLING)


def _receipt(folder: Path) -> Path:
    """It says that every file of this revision that matters has been fetched."""
    from huggingface_hub.constants import HF_ASSETS_CACHE

    return Path(HF_ASSETS_CACHE, "handful", text_key(str(folder)).hex())


def _completed(name: str, folder: Path) -> Path:
    try:
        return _download(name, folder.name)
    except Unreachable:
        if not _states_pooling(folder):
            warn(
                f'The cached copy of "{name}" does not say how it pools its tokens, and the hub '
                "cannot be reached. Their mean is taken, which may be wrong. Fit again when online."
            )
        return folder


def _download(name: str, cached_revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download, model_info
    from huggingface_hub.errors import GatedRepoError

    repository, _, pinned = name.partition("@")
    revision = cached_revision or pinned or None
    try:
        # Unlike a download, this fails at once where there is no connection.
        listing = model_info(repository, revision=revision, timeout=10).siblings or ()
        present = [file.rfilename for file in listing]
        _require_files(repository, present)
        if cached_revision is None:
            note(f"Downloading the encoder {repository}. This happens once.")
        optional = [file for file in present if any(fnmatch(file, p) for p in _OPTIONAL_FILES)]
        # The weights come last, so that a download that was cut short never looks complete.
        for file in (*optional, *REQUIRED_FILES):
            folder = Path(hf_hub_download(repository, file, revision=revision)).parent
    except HandfulError:
        raise
    except GatedRepoError as error:
        raise Unreachable(
            f'The encoder "{repository}" is gated. Ask for access on its page at huggingface.co, '
            "and then log in with `hf auth login`, or set HF_TOKEN."
        ) from error
    except Exception as error:  # the hub's client raises its own, its HTTP library's and the OS's
        reason = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        raise Unreachable(
            f'Could not download the encoder "{repository}" from huggingface.co ({reason}). Check '
            f"the name and your connection. To work offline, give {option('encoder')} a folder "
            "that holds the encoder, or a saved Handful model."
        ) from error
    with suppress(OSError):
        _receipt(folder).parent.mkdir(parents=True, exist_ok=True)
        _receipt(folder).touch()
    return folder


def _require_files(name: str, present: list[str]) -> None:
    missing = [file for file in REQUIRED_FILES if file not in present]
    if missing:
        raise HandfulError(
            f'The encoder "{name}" has no {" and no ".join(missing)}. Choose another, or load it '
            "with Transformers and write model and tokenizer to a folder with save_pretrained."
        )
