"""Labelling a Spark DataFrame. It needs the `spark` extra, on the executors too."""

import atexit
import shutil
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

from handful.core.errors import HandfulError, require_extra
from handful.core.labels import label_type
from handful.core.machine import limited_to
from handful.core.model import STALE, Model, Predictor
from handful.core.notices import warn
from handful.core.predictions import PredictOptions
from handful.learning.load import load_model
from handful.learning.predict import predictions
from handful.storage.manifest import model_id
from handful.tables.answers import free_name
from handful.tables.columns import matches, text_columns
from handful.tables.context import contexts_in, warn_of_absent_context
from handful.tables.inputs import as_texts
from handful.tables.sheet import joined
from handful.tables.table import Table

__all__ = ["predict"]

_TYPES = {"str": "string", "int": "long", "float": "double", "bool": "boolean"}
_shipped: set[tuple[str, str]] = set()  # the session's id and the archive's name, for each one sent


def predict(
    frame: Any,
    model: str | PathLike[str],
    text_column: str | Sequence[str] | None = None,
    *,
    abstain: bool = False,
    min_confidence: float = 0.0,
) -> Any:
    """Return the DataFrame with `prediction` and `confidence`, null where there is no answer.

    `model` is a saved model's folder, on the driver. `text_column` names one column or several
    to join; by default they are found as in a file. The model's context columns are found by name.
    With several labels a row, `passages` and any `tones` are maps from each label.
    """
    require_extra("spark", "handful.spark", "pyspark", "pyarrow", "pandas")
    import pandas as pd
    from pyspark.sql import functions

    if Path(model).is_file():
        raise HandfulError(f"Spark takes a model's folder. Unpack {model} first.")
    options, loaded = PredictOptions(1, abstain, min_confidence), load_model(Path(model)).last
    if loaded.encoder.checkpoint.config.reads_entities:
        raise HandfulError("A model of relations cannot run on Spark. Use `handful predict`.")
    # The driver warns, because an executor's warning would be lost in its log.
    if loaded.thresholds and loaded.thresholds.stale:
        warn(STALE)
    named = [text_column] if isinstance(text_column, str) else text_column or ()
    table = Table.of("The DataFrame", frame.columns, ())
    columns = text_columns(table, named, loaded.preparation.text_columns)
    context_columns = loaded.preparation.context_columns
    warn_of_absent_context(table, context_columns)
    present_context = [name for column in context_columns for name in matches(table, column)[:1]]
    archive, outputs = _ship(frame.sparkSession, Path(model)), _output_types(loaded)

    def label(batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        from pyspark import TaskContext

        task = TaskContext.get()
        with limited_to(max(1, int(task.cpus())) if task else 1):
            for batch in batches:
                cells = [*zip(*(as_texts(batch[c]) for c in batch), strict=True)]
                texts = [joined(row[: len(columns)]) for row in cells]
                others = Table.of("", present_context, (row[len(columns) :] for row in cells))
                contexts = contexts_in(others, context_columns)
                answers = predictions(
                    _load_shipped(archive), texts, len(texts), options, contexts=contexts
                )
                rows = [
                    dict.fromkeys(outputs)
                    if answer.source == "blank"
                    else {"prediction": answer.label, **vars(answer)}
                    for answer in answers
                ]
                yield pd.DataFrame(rows, columns=[*outputs], dtype=object)

    quoted = ("`" + name.replace("`", "``") + "`" for name in (*columns, *present_context))
    parts = [frame[name].cast("string").alias(f"part{at}") for at, name in enumerate(quoted)]
    function = functions.pandas_udf(label, ", ".join(map(" ".join, outputs.items())))
    struct_column = free_name("handful_answer", frame.columns)
    frame = frame.withColumn(struct_column, function(functions.struct(*parts)))
    for name in outputs:
        frame = frame.withColumn(free_name(name, frame.columns), frame[struct_column][name])
    return frame.drop(struct_column)


def _output_types(model: Model) -> dict[str, str]:
    """Map each column that `predict` adds to its type in Spark."""
    label = _TYPES[label_type(model.labels[0])]
    if model.examples.kind.is_single:
        return {"prediction": label, "confidence": "double"}
    types = {"prediction": f"array<{label}>", "confidence": "double"}
    if model.head.tones:
        types["tones"] = f"map<{label}, string>"
    types["passages"] = f"map<{label}, string>"
    return types


def _ship(session: Any, folder: Path) -> str:
    """Send the model to every executor, once, and return its name there."""
    name = f"handful-{model_id(folder)}.zip"
    connected = type(session).__module__.startswith("pyspark.sql.connect")
    key = session.session_id if connected else session.sparkContext.applicationId, name
    if key not in _shipped:
        # The archive must outlive this call, because executors fetch it only when they need it.
        home = Path(tempfile.mkdtemp(prefix="handful-"))
        atexit.register(shutil.rmtree, home, ignore_errors=True)
        with zipfile.ZipFile(home / name, "w", strict_timestamps=False) as archive:
            for file in folder.rglob("*"):
                archive.write(file, file.relative_to(folder))
        if connected:
            session.addArtifact(str(home / name), file=True)
        else:
            session.sparkContext.addFile(str(home / name))
        _shipped.add(key)
    return name


@lru_cache(maxsize=2)
def _load_shipped(name: str) -> Predictor:
    """Load a model on an executor. Spark reuses its Python workers, so each does this once."""
    from pyspark import SparkFiles

    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(SparkFiles.get(name)) as archive:
        archive.extractall(folder)
        return load_model(Path(folder))
