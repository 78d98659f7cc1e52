"""Reading SPSS and Stata files. A coded answer is read as its value label."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from handful.core.errors import HandfulError, require_extra
from handful.core.labels import is_missing
from handful.core.limits import WORKBOOK_CELLS
from handful.tables.formats.statistics_dates import date_reader
from handful.tables.source import Source
from handful.tables.table import Table

_SPSS, _STATA = (b"$FL2", b"$FL3"), b"<stata_dta>"


def is_statistics_file(source: Source) -> bool:
    """Return whether the file is SPSS's or Stata's. Stata's had no signature before version 13."""
    is_old_stata = source.extension == "dta" and b"\0" in source.head[:200]
    return source.head.startswith((*_SPSS, _STATA)) or is_old_stata


def read_statistics_file(source: Source) -> Table:
    require_extra("stats", f"Reading {source.name}", "pyreadstat")
    import pyreadstat

    source.require_room_in_memory()
    read: Any = pyreadstat.read_sav if source.head.startswith(_SPSS) else pyreadstat.read_dta
    try:
        with source.open() as stream:
            metadata = read(stream, metadataonly=True, output_format="dict")[1]
            if (metadata.number_rows or 0) * metadata.number_columns > WORKBOOK_CELLS:
                raise HandfulError(
                    f"{source.name} has over {WORKBOOK_CELLS:,} cells. Keep the columns you need."
                )
            stream.seek(0)
            columns, metadata = read(
                stream, output_format="dict", user_missing=True, disable_datetime_conversion=True
            )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise HandfulError(
            f"{source.name} cannot be read ({error}). Save it again, or export it as CSV."
        ) from error
    variables = [_Variable(name, metadata) for name in columns]
    cells = ([*map(each.value, columns[each.name])] for each in variables)
    table = Table.of(source.name, [*columns], zip(*cells, strict=True))
    missing_codes = {
        at: {label for code, label in each.labels.items() if each.is_missing_code(code)}
        for at, each in enumerate(variables)
    }
    return replace(table, missing_codes=missing_codes)


class _Variable:
    """The value labels, missing codes and date format that the file declares for one column."""

    def __init__(self, name: str, metadata: Any) -> None:
        self.name = name
        self.labels: dict[Any, str] = metadata.variable_value_labels.get(name, {})
        self._read_date = date_reader(metadata.original_variable_types.get(name) or "")
        self._missing_letters = metadata.missing_user_values.get(name, ())  # Stata's .a to .z
        # SPSS's user-missing values.
        self._missing_ranges = metadata.missing_ranges.get(name, ())

    def is_missing_code(self, cell: Any) -> bool:
        in_range = any(each["lo"] <= cell <= each["hi"] for each in self._missing_ranges)
        return in_range or cell in self._missing_letters

    def value(self, cell: Any) -> Any:
        if cell in self.labels:
            return self.labels[cell]
        if is_missing(cell) or self.is_missing_code(cell):
            return None
        if self._read_date and not isinstance(cell, str):
            with suppress(OverflowError, ValueError):  # a number that is no date stays as it is
                return self._read_date(cell)
        return int(cell) if isinstance(cell, float) and cell.is_integer() else cell
