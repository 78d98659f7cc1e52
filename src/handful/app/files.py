"""Files in and out: the one that is uploaded, and those that are taken away."""

import hashlib
import re
import tempfile
from collections.abc import AsyncIterator, Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from handful.app.views import UPLOAD_BYTES
from handful.core.errors import HandfulError, quoted
from handful.insight.counting.chart import write_chart
from handful.tables.writing import copy_ending, write_table
from handful.workflow.workbench.results import Results


async def uploaded(name: str, chunks: AsyncIterator[bytes]) -> Path:
    """It is kept by its content, so that the same file finds its labels again."""
    name = re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", name).strip(". ")[-60:] or "sheet"
    home, digest, size = user_data_path("handful") / "uploads", hashlib.sha256(), 0
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home) as scratch:
            with (draft := Path(scratch, name)).open("wb") as stream:
                async for chunk in chunks:
                    require_uploadable(size := size + len(chunk))
                    digest.update(chunk)
                    stream.write(chunk)
            path = home / digest.hexdigest()[:16] / name
            path.parent.mkdir(exist_ok=True)
            return path if path.exists() else draft.replace(path)
    except OSError as error:
        raise HandfulError(
            f"The file could not be kept in {home} ({error.strerror}). Check that the disk has "
            "room."
        ) from error


def require_uploadable(size: int) -> None:
    if size > UPLOAD_BYTES:
        raise HandfulError(
            f"The file is over {UPLOAD_BYTES // 10**6} MB. Open it with `handful label FILE` "
            "instead."
        )


def write_download(
    results: Results, split: Mapping[str, Any], source: Path, kind: str, folder: Path
) -> Path:
    ending, counts = copy_ending(source).lower(), partial(results.summary.count, **split)
    findings = partial(results.summary.findings, **split)
    writers: dict[str, tuple[str, Callable[[Path], None]]] = {
        "sheet": (f"labelled{ending}", results.write_sheet),
        "labels": ("labels.csv", results.write_labels),
        "model": ("model.zip", results.write_model),
        "counts": ("counts.xlsx", lambda path: write_table(counts().to_table(), path, "xlsx")),
        "findings": ("findings.html", lambda path: findings().save(path)),
        "chart": ("counts.png", lambda path: write_chart(counts(), path, "png")),
        "chart.svg": ("counts.svg", lambda path: write_chart(counts(), path, "svg")),
    }
    if kind not in writers:
        raise HandfulError(f"There is no download {quoted(kind)}.")
    name, write = writers[kind]
    write(path := folder / f"{source.stem}-{name}")
    return path
