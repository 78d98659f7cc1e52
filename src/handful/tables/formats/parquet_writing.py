"""Writing Parquet. A column that was read from Parquet is copied, with its type and metadata."""

import json
import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from handful.tables.formats.class_labels import class_columns, with_class_names
from handful.tables.formats.parquet import BATCH_ROWS, ParquetOrigin
from handful.tables.table import ABSENT, Table, cell_text, distinct_names


def write_parquet(table: Table, path: Path) -> None:
    """Write the table, converting only the columns that are new or edited."""
    import pyarrow
    import pyarrow.parquet

    origin = table.origin if isinstance(table.origin, ParquetOrigin) else None
    fields = dict(enumerate(origin.schema)) if origin else {}
    names = distinct_names(table.columns)
    rewritten = [at for at in range(len(names)) if at not in fields or at in table.edited]
    classes = class_columns(origin.schema) if origin else {}
    classes = {at: column for at, column in classes.items() if at in table.edited}
    with _spool_batches(table, rewritten, path.parent) as batches:
        types = _infer_types(batches(), len(rewritten))
        for at, kind in zip(rewritten, types, strict=True):
            is_text = at in fields and kind == "string" and str(fields[at].type) == "large_string"
            fields[at] = pyarrow.field(names[at], fields[at].type if is_text else kind)
        for at, column in classes.items():
            column.extend(cell for batch in batches() for cell in batch[rewritten.index(at) + 1])
            kind = pyarrow.list_(pyarrow.int64()) if column.is_list else pyarrow.int64()
            fields[at] = pyarrow.field(names[at], kind)
        schema = pyarrow.schema([fields[at].with_name(name) for at, name in enumerate(names)])
        classes_by_name = {origin.schema.names[at]: classes[at] for at in classes} if origin else {}
        schema = schema.with_metadata(with_class_names(_metadata(origin, schema), classes_by_name))
        original_rows = _row_getter(origin, table.is_selection) if origin else None
        with pyarrow.parquet.ParquetWriter(path, schema) as writer:
            for numbers, *columns in batches():
                arrays = dict(enumerate(original_rows(numbers).columns)) if original_rows else {}
                for at, cells in zip(rewritten, columns, strict=True):
                    values = classes[at].encode(cells) if at in classes else cells
                    arrays[at] = _array(values, fields[at].type)
                in_order = [arrays[at] for at in range(len(names))]
                writer.write_table(pyarrow.table(in_order, schema=schema))


def _metadata(origin: ParquetOrigin | None, schema: Any) -> dict[bytes, bytes]:
    """Return the origin's metadata, without the parts that no longer describe the columns.

    Spark's own schema would hide our columns, and pandas' may name a type that has changed.
    """
    metadata = dict(origin.schema.metadata or {}) if origin else {}
    metadata.pop(b"org.apache.spark.sql.parquet.row.metadata", None)
    if origin and b"pandas" in metadata:
        changed = {old.name for old in origin.schema if not any(old.equals(new) for new in schema)}
        with suppress(ValueError, LookupError, TypeError):
            described = json.loads(metadata[b"pandas"])
            described["columns"] = [
                column for column in described["columns"] if column["field_name"] not in changed
            ]
            if changed:
                metadata[b"pandas"] = json.dumps(described).encode()
    return metadata


def _row_getter(origin: ParquetOrigin, is_selection: bool) -> Callable[[Sequence[int]], Any]:
    """Return a function that takes row numbers, and gives those rows of the origin.

    Unless the table is a selection, its rows are asked for in order, and so can be streamed.
    """
    import pyarrow

    if is_selection:
        whole = pyarrow.Table.from_batches(origin.batches(), origin.schema)
        return lambda numbers: whole.take([number - 1 for number in numbers])

    batches, buffered = origin.batches(), origin.schema.empty_table()

    def next_rows(numbers: Sequence[int]) -> Any:
        nonlocal buffered
        while len(buffered) < len(numbers):
            buffered = pyarrow.concat_tables([buffered, pyarrow.table(next(batches))])
        taken, buffered = buffered[: len(numbers)], buffered[len(numbers) :]
        return taken

    return next_rows


@contextmanager
def _spool_batches(
    table: Table, places: Sequence[int], folder: Path
) -> Iterator[Callable[[], Iterator[Any]]]:
    """Save the columns at `places` to a temporary file, and yield a function that reads them back.

    This is needed because a column's type is known only once every row has been seen. Each batch is
    a list of columns, of which the first holds the row numbers. The file has no name, so only what
    was pickled here is ever unpickled.
    """
    with tempfile.TemporaryFile(dir=folder) as spool:
        rows = iter(table.rows)
        while batch := list(islice(rows, BATCH_ROWS)):
            columns = (
                [None if row.cells[at] is ABSENT else row.cells[at] for row in batch]
                for at in places
            )
            pickle.dump([[row.number for row in batch], *columns], spool)
        end = spool.tell()

        def batches() -> Iterator[Any]:
            spool.seek(0)
            while spool.tell() < end:
                yield pickle.load(spool)

        yield batches


def _infer_types(batches: Iterable[Any], count: int) -> list[Any]:
    """Return the Arrow type of each column. A column of mixed kinds becomes text."""
    import pyarrow

    kinds_by_column: list[set[Any]] = [set() for _ in range(count)]
    for _, *columns in batches:
        for kinds, cells in zip(kinds_by_column, columns, strict=True):
            kinds.add(_type_of([cell for cell in cells if cell is not None and cell != ""]))

    def unify(kinds: set[Any]) -> Any:
        schemas = [pyarrow.schema([("cell", kind)]) for kind in (pyarrow.null(), *kinds)]
        with suppress(pyarrow.ArrowException):
            kind = pyarrow.unify_schemas(schemas, promote_options="permissive").types[0]
            if kind != pyarrow.null() and "struct" not in str(kind):
                return kind
        return pyarrow.string()

    return [*map(unify, kinds_by_column)]


def _type_of(cells: list[Any]) -> Any:
    import pyarrow

    kinds = set(map(type, cells))
    if dict not in kinds and (len(kinds) < 2 or kinds == {int, float}):
        with suppress(pyarrow.ArrowException, ValueError, OverflowError):
            return pyarrow.array(cells).type
    return pyarrow.string()


def _array(cells: list[Any], kind: Any) -> Any:
    import pyarrow

    if "string" not in str(kind) or "list" in str(kind):
        return pyarrow.array([None if cell == "" else cell for cell in cells], kind)
    texts = [c if c is None else cell_text(c).encode(errors="backslashreplace") for c in cells]
    return pyarrow.array(texts, pyarrow.string()).cast(kind)
