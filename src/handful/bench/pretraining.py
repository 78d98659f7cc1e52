"""Meta-training inside a benchmark, where each run has its own folder among the results."""

from dataclasses import asdict
from pathlib import Path

from handful.bench.records import RecordedRecipe
from handful.bench.store import digest
from handful.bench.tasks import Rows
from handful.learning.options import FitOptions
from handful.learning.pretrain import pretrain_folder


def rows_digest(*parts: Rows | None) -> str:
    return digest([rows and (rows.texts, rows.labels) for rows in parts])[:10]


def pretrained_path(
    results: Path, fitting: FitOptions, rows: Rows, validation: Rows | None = None
) -> Path:
    recipe = asdict(RecordedRecipe.of(fitting))
    return results / digest([recipe, fitting.seed, rows_digest(rows, validation)])


def pretrained_in(
    results: Path, fitting: FitOptions, rows: Rows, validation: Rows | None = None
) -> Path:
    """Return the pretrained model's folder, after starting or resuming its training if need be."""
    folder = pretrained_path(results, fitting, rows, validation)
    if not folder.exists():
        held_out = None if validation is None else validation.as_dataset()
        pretrain_folder(rows.as_dataset(), held_out, fitting, folder)
    return folder
