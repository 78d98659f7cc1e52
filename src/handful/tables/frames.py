"""Converting a table to a pandas data frame."""

from typing import Any

from handful.core.errors import require_extra
from handful.tables.table import Table


def data_frame(table: Table) -> Any:
    require_extra("pandas", "A data frame", "pandas")
    import pandas as pd

    return pd.DataFrame([row.cells for row in table.rows], columns=[*table.columns])
