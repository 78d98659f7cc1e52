"""Parquet, a batch at a time. A column that was read from Parquet is written with its type."""

from collections.abc import Iterator, Sequence
from itertools import count, islice
from pathlib import Path
from typing import Any

from handful.core.errors import HandfulError, require_extra
from handful.core.limits import require_modest
from handful.tables.source import Source
from handful.tables.table import ABSENT, Hints, Rereadable, Row, Table, cell_text, distinct_names

_BATCH = 4096


def require_parquet() -> None:
    require_extra("parquet", "Parquet", "pyarrow")


def read_parquet(source: Source, hints: Hints) -> Table:
    require_parquet()
    import pyarrow
    import pyarrow.parquet

    def damaged(error: Exception) -> HandfulError:
        return HandfulError(f"{source.name} cannot be read as Parquet ({error}). Export it again.")

    def rows() -> Iterator[Row]:
        numbers = count(1)
        with source.open() as stream:
            try:
                file = pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
                for batch in file.iter_batches(_BATCH, use_threads=False):
                    for cells in zip(*map(_values, batch.columns), strict=True):
                        yield Row(next(numbers), cells)
            except (pyarrow.ArrowException, ValueError, OverflowError) as error:
                raise damaged(error) from error

    with source.open() as stream:
        try:
            file = pyarrow.parquet.ParquetFile(stream)
            schema, facts = file.schema_arrow, file.metadata
            names = schema.names
        except (pyarrow.ArrowException, ValueError) as error:
            raise damaged(error) from error
    expanded = sum(facts.row_group(at).total_byte_size for at in range(facts.num_row_groups))
    require_modest(source.name, source.size, max(expanded, facts.num_rows))
    size = sum(1 for _ in rows())
    return Table(source.name, names, Rereadable(rows), size, types=schema.types, typed=True)


def _values(column: Any) -> Sequence[Any]:
    try:
        return list(column.to_pylist())
    except ValueError:  # Python's times have no nanoseconds
        return list(column.cast("string").to_pylist())


def write_parquet(table: Table, path: Path) -> None:
    import pyarrow
    import pyarrow.parquet

    known = [*table.types, *[None] * (len(table.columns) - len(table.types))]
    types = [_inferred(table, at) if kind is None else kind for at, kind in enumerate(known)]
    schema = pyarrow.schema(zip(distinct_names(table.columns), types, strict=True))
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        for batch in _batches(table):
            arrays = [_array(cells, kind) for cells, kind in zip(batch, types, strict=True)]
            writer.write_table(pyarrow.Table.from_arrays(arrays, schema=schema))


def _batches(table: Table) -> Iterator[list[list[Any]]]:
    """Each is a list of columns."""
    rows = iter(table.rows)
    while batch := [row.cells for row in islice(rows, _BATCH)]:
        yield [[None if c is ABSENT else c for c in column] for column in zip(*batch, strict=True)]


def _inferred(table: Table, place: int) -> Any:
    """A column of mixed kinds becomes text."""
    import pyarrow

    schemas = [pyarrow.schema([("cell", pyarrow.null())])]
    try:
        for batch in _batches(table):
            cells = [None if cell == "" else cell for cell in batch[place]]
            kinds = {type(cell) for cell in cells if cell is not None}
            if dict in kinds or (len(kinds) > 1 and kinds != {int, float}):
                return pyarrow.string()
            schemas.append(pyarrow.schema([("cell", pyarrow.array(cells).type)]))
        kind = pyarrow.unify_schemas(schemas, promote_options="permissive").types[0]
    except (pyarrow.ArrowException, ValueError, OverflowError):
        return pyarrow.string()
    plain = kind != pyarrow.null() and "struct" not in str(kind)
    return kind if plain else pyarrow.string()


def _array(cells: list[Any], kind: Any) -> Any:
    import pyarrow

    if kind != pyarrow.string():
        try:
            textual = "string" in str(kind) and "list" not in str(kind)
            return pyarrow.array([None if c == "" and not textual else c for c in cells], kind)
        except pyarrow.ArrowException:
            pass  # the times that `_values` had to read as text
    texts = [c if c is None else cell_text(c).encode(errors="backslashreplace") for c in cells]
    return pyarrow.array(texts, pyarrow.string()).cast(kind)
