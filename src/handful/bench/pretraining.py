"""Meta-training inside a benchmark, where each run has its own folder among the results."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from handful.bench.contenders import identity_of
from handful.bench.store import Store, digest
from handful.bench.tasks import Rows
from handful.workflow.options import FitOptions
from handful.workflow.pretrain import pretrain_folder


def pretraining_key(fitting: FitOptions, rows: Rows, validation: Rows | None) -> dict[str, Any]:
    data = digest([asdict(rows), validation and asdict(validation)])
    return {**identity_of(fitting), "seed": fitting.seed, "data": data}


def pretrained_in(
    store: Store, fitting: FitOptions, rows: Rows, validation: Rows | None = None
) -> Path:
    """The folder, made if it is not there. A run that was cut short goes on from its checkpoint."""
    folder = store.folder / digest(pretraining_key(fitting, rows, validation))
    if not folder.exists():
        held = None if validation is None else (validation.texts, validation.labels)
        pretrain_folder((rows.texts, rows.labels), held, fitting, folder)
    return folder
