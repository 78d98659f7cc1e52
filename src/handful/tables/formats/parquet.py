"""Reading Parquet, a batch at a time."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from handful.core.errors import HandfulError, require_extra
from handful.core.limits import check_unpacked_size
from handful.tables.formats.class_labels import class_columns
from handful.tables.formats.folder import files_in
from handful.tables.source import Source
from handful.tables.table import Rereadable, Row, Table

BATCH_ROWS = 4096


def require_parquet() -> None:
    require_extra("parquet", "Parquet", "pyarrow")


@dataclass(frozen=True)
class ParquetOrigin:
    """The Arrow schema and record batches of the Parquet data that a table was read from."""

    schema: Any
    batches: Callable[[], Iterator[Any]]


def read_parquet(source: Source) -> Table:
    require_parquet()
    import pyarrow.parquet

    def batches() -> Iterator[Any]:
        with source.open() as stream, _explain_errors(source.name):
            file = pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
            yield from file.iter_batches(BATCH_ROWS, use_threads=False)

    with source.open() as stream, _explain_errors(source.name):
        file = pyarrow.parquet.ParquetFile(stream)
        _check_size(source.name, source.size, file.metadata)
        return _table(source.name, file.schema_arrow, batches)


def is_parquet_folder(folder: Path) -> bool:
    files = files_in(folder)
    return bool(files) and all(file.suffix.lower() == ".parquet" for file in files)


def read_parquet_folder(folder: Path) -> Table:
    """Read a folder of files as Spark writes it, with any partitions in its subfolders' names."""
    require_parquet()
    import pyarrow.dataset

    files = [folder / file for file in files_in(folder)]
    with _explain_errors(str(folder)):
        options = {"partitioning": "hive", "partition_base_dir": str(folder)}
        parts = pyarrow.dataset.dataset([*map(str, files)], **options)
        for file, part in zip(files, parts.get_fragments(), strict=True):
            _check_size(str(file), file.stat().st_size, part.metadata)

    def batches() -> Iterator[Any]:
        with _explain_errors(str(folder)):
            yield from parts.to_batches(batch_size=BATCH_ROWS, use_threads=False)

    return _table(str(folder), parts.schema, batches)


def _table(name: str, schema: Any, batches: Callable[[], Iterator[Any]]) -> Table:
    classes = class_columns(schema)

    def rows() -> Iterator[Row]:
        numbers = count(1)
        for batch in batches():
            with _explain_errors(name):
                columns = [*map(_values, batch.columns)]
            for at, column in classes.items():
                columns[at] = [*map(column.decode, columns[at])]
            yield from (Row(next(numbers), cells) for cells in zip(*columns, strict=True))

    origin, size = ParquetOrigin(schema, batches), sum(1 for _ in rows())
    names = {at: column.names for at, column in classes.items()}
    return Table(
        name, schema.names, Rereadable(rows), size, origin=origin, typed=True, class_names=names
    )


def _check_size(name: str, size: int, metadata: Any) -> None:
    expanded = sum(metadata.row_group(at).total_byte_size for at in range(metadata.num_row_groups))
    check_unpacked_size(name, size, max(expanded, metadata.num_rows))


@contextmanager
def _explain_errors(name: str) -> Iterator[None]:
    import pyarrow

    try:
        yield
    except HandfulError:
        raise
    except (pyarrow.ArrowException, ValueError, OverflowError, OSError) as error:
        raise HandfulError(
            f"{name} cannot be read as Parquet ({error}). Export it again."
        ) from error


def _values(column: Any) -> Sequence[Any]:
    """Return an Arrow column as Python values, or as texts if Python cannot hold them."""
    import pyarrow

    try:
        return list(column.to_pylist())
    except (ValueError, OverflowError):  # Python's times have no nanoseconds, and end in 9999
        with suppress(pyarrow.ArrowException):
            return list(column.cast("string").to_pylist())
        return [column.slice(at, 1).to_string(skip_new_lines=True) for at in range(len(column))]
