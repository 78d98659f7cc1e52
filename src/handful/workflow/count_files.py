"""Counts as a table and as JSON."""

from dataclasses import asdict
from typing import Any

from handful.core.labels import label_text, parent_of
from handful.insight.counts import Count, Counts
from handful.tables.table import Table


def count_table(counts: Counts) -> Table:
    """With parents, a last column says which rows are totals of others."""
    columns = ["label", "predicted", "estimate", "low", "high", "share", "share_low", "share_high"]
    rows = []
    for count, is_parent in in_families(counts):
        figures = count.estimate, count.low, count.high
        size = counts.groups.get(count.group or "", counts.rows)
        shares = (None if each is None else round(each / size, 4) for each in figures)
        row = [
            *[count.group] * bool(counts.groups),
            count.label,
            count.predicted,
            *figures,
            *shares,
        ]
        rows.append(row + ["total" if is_parent else "label"] * bool(counts.parents))
    columns = ["group"] * bool(counts.groups) + columns + ["level"] * bool(counts.parents)
    return Table.of("counts", columns, rows)


def in_families(counts: Counts, by_size: bool = False) -> list[tuple[Count, bool]]:
    """Group by group, with each parent before its children, and whether it is one."""
    order = {group: at for at, group in enumerate(counts.groups)}
    totals = {(each.group, each.label): each.estimate for each in counts.parents}

    def place(pair: tuple[Count, bool]) -> tuple[Any, ...]:
        each, is_parent = pair
        top = parent_of(each.label) or label_text(each.label)
        total = totals.get((each.group, top), each.estimate)
        family = top if counts.parents else ""
        group = order.get(each.group or "", 0)
        return group, -total * by_size, family, not is_parent, -each.estimate * by_size

    pairs = [(each, False) for each in counts.counts] + [(each, True) for each in counts.parents]
    return sorted(pairs, key=place)


def count_json(counts: Counts) -> dict[str, Any]:
    figures = asdict(counts)
    for count in () if counts.groups else (*figures["counts"], *figures["parents"]):
        del count["group"]
    return figures
