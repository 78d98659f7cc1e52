"""SPSS and Stata files. A coded answer is read as its value label."""

from typing import Any

from handful.core.errors import HandfulError, require_extra
from handful.core.labels import is_missing
from handful.core.limits import WORKBOOK_CELLS
from handful.tables.source import Source
from handful.tables.table import Table

_SPSS, _STATA = (b"$FL2", b"$FL3"), b"<stata_dta>"


def is_statistics_file(source: Source) -> bool:
    """Before version 13, Stata's files had no signature."""
    is_old_stata = source.extension == "dta" and b"\0" in source.head[:200]
    return source.head.startswith((*_SPSS, _STATA)) or is_old_stata


def read_statistics_file(source: Source) -> Table:
    require_extra("stats", f"Reading {source.name}", "pyreadstat")
    import pyreadstat

    source.require_room_in_memory()
    read: Any = pyreadstat.read_sav if source.head.startswith(_SPSS) else pyreadstat.read_dta
    try:
        with source.open() as stream:
            about = read(stream, metadataonly=True, output_format="dict")[1]
            if (about.number_rows or 0) * about.number_columns > WORKBOOK_CELLS:
                raise HandfulError(
                    f"{source.name} has over {WORKBOOK_CELLS:,} cells. Keep the columns you need."
                )
            stream.seek(0)
            columns, about = read(stream, output_format="dict")
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise HandfulError(
            f"{source.name} cannot be read ({error}). Save it again, or export it as CSV."
        ) from error
    cells = (
        [_value(cell, about.variable_value_labels.get(name, {})) for cell in column]
        for name, column in columns.items()
    )
    return Table.of(source.name, [*columns], zip(*cells, strict=True))


def _value(cell: Any, labels: dict[Any, str]) -> Any:
    if is_missing(cell):
        return None
    return labels.get(cell, int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
