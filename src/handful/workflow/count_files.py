"""Counts as a table and as JSON."""

from dataclasses import asdict
from typing import Any

from handful.insight.counts import Counts
from handful.tables.table import Table


def count_table(counts: Counts) -> Table:
    columns = ["label", "predicted", "estimate", "low", "high", "share", "share_low", "share_high"]
    rows = []
    for count in counts.counts:
        figures, size = (
            (count.estimate, count.low, count.high),
            counts.groups.get(count.group or "", counts.rows),
        )
        shares = (None if each is None else round(each / size, 4) for each in figures)
        rows.append(
            [*[count.group] * bool(counts.groups), count.label, count.predicted, *figures, *shares]
        )
    return Table.of("counts", ["group"] * bool(counts.groups) + columns, rows)


def count_json(counts: Counts) -> dict[str, Any]:
    figures = asdict(counts)
    for count in () if counts.groups else figures["counts"]:
        del count["group"]
    return figures
