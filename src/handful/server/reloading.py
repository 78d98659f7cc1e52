"""The model that is being served, which is reloaded whenever its folder changes."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from handful.core.atomic import locked
from handful.core.errors import HandfulError
from handful.core.model import STALE, Predictor
from handful.core.notices import note, warn
from handful.learning.load import load_model
from handful.storage.manifest import model_id

_POLL_SECONDS = 1


class Served:
    """A model and its id. If a changed folder does not load, the old model stays in service."""

    def __init__(self, folder: Path, device: str) -> None:
        if folder.is_file():
            raise HandfulError(f"The server follows a model's folder. Unpack {folder} first.")
        self._folder, self._device = folder, device
        self._stamp = self._current_stamp()
        self.model, self.id = self._load()
        if self.warning:
            warn(STALE)

    @property
    def warning(self) -> dict[str, str]:
        """The field that each reply gains while the model's thresholds are stale."""
        thresholds = self.model.last.thresholds
        return {"warning": STALE} if thresholds and thresholds.stale else {}

    async def follow(self, on_reload: Callable[[str], None]) -> None:
        """Load the model whenever its folder changes, and report "loaded" or "failed"."""
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            if (stamp := self._current_stamp()) and stamp != self._stamp:
                self._stamp = stamp
                try:
                    self.model, self.id = await asyncio.to_thread(self._load_locked)
                except Exception as error:  # Any error that escaped would end all reloading.
                    on_reload("failed")
                    warn(f"Still serving the model {self.id}. {error}")
                else:
                    on_reload("loaded")
                    since = f"Now serving the model {self.id}, since {time.ctime()}."
                    note(" ".join([since, *self.warning.values()]))

    def _load(self) -> tuple[Predictor, str]:
        return load_model(self._folder, self._device), model_id(self._folder)

    def _load_locked(self) -> tuple[Predictor, str]:
        # The lock keeps an update from swapping the files while they are read.
        with locked(self._folder):
            return self._load()

    def _current_stamp(self) -> list[tuple[int, ...]]:
        """Return a value that changes with any file, so that a half-made copy is tried again."""
        with suppress(OSError):
            statuses = (path.stat() for path in sorted(self._folder.rglob("*")))
            return [(each.st_ino, each.st_size, each.st_mtime_ns) for each in statuses]
        return []
