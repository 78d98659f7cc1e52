"""The counts of each label, in the form that users get them."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

from handful.core.answers import Tone
from handful.core.errors import counted, with_full_stop
from handful.core.labels import Label, label_text, parent_of
from handful.insight.teacher_checks import TeacherCheck
from handful.tables.frames import data_frame
from handful.tables.table import Table

_FIGURES = ("predicted", "estimate", "low", "high", "share", "share_low", "share_high")


@dataclass(frozen=True)
class Interval:
    """An estimate, with an interval of 95%."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Count:
    """How many rows have one label, in one group.

    `predicted` rows carry the label, a person's or the model's. `estimate` truly have it, with an
    interval of 95%. Rows that no audit speaks for count as predicted, and the interval is None.

    The shares are of `base` rows. With survey weights, all these are sums of weights. `values`
    holds the group's value in each column that the rows are split by, and `group` joins them.
    """

    label: Label
    predicted: float
    estimate: float
    low: float | None
    high: float | None
    group: str | None
    share: float
    share_low: float | None
    share_high: float | None
    base: float
    values: tuple[str, ...]
    tone: Tone | None = None  # if set, only the rows in which the label has this tone are counted


@dataclass(frozen=True)
class Counts:
    """The count of each label, with what those counts rest on.

    `audited` rows of the sample have a label, and `waiting` ones have none yet. `accuracy` is for
    the rows that the model labels. `groups` gives the rows of each group. `blank` rows are empty or
    say nothing, and are not among `rows`; `blanks` gives them by group. `parents` roll up the
    labels under each. `unaudited` rows have neither a label nor a sample that speaks for them.

    `by`, `where` and `weight` say what was asked, and `notices` what to beware of. `teacher` says
    how many rows a teacher answered, and how right the audit finds it. `set_aside` gives the rows
    of the sheet's commonest texts that say nothing. Where the rows answer several open questions
    and no split was asked for, `by_question` counts each by itself. `tones` has a count for each
    label and tone, if the question has tones. `rows_to_check` says how many more answers the audit
    needs for every figure to be corrected.
    """

    rows: int
    audited: int
    accuracy: Interval | None
    counts: tuple[Count, ...]
    waiting: int = 0
    groups: Mapping[str, int] = field(default_factory=dict)
    blank: int = 0
    parents: tuple[Count, ...] = ()
    unaudited: int = 0
    blanks: Mapping[str, int] = field(default_factory=dict)
    by: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    weight: str | None = None
    notices: tuple[str, ...] = ()
    teacher: TeacherCheck | None = None
    set_aside: Mapping[str, int] = field(default_factory=dict)
    by_question: "Counts | None" = None
    tones: tuple[Count, ...] = ()
    rows_to_check: int = 0

    @property
    def basis(self) -> str:
        """A sentence that says what the shares are of."""
        rows = counted(self.rows, "row")
        if self.groups:
            rows = f"each group's rows, among {rows}"
        if self.where:
            rows += f" where {' and '.join(self.where)}"
        if self.weight:
            rows += f", weighted by {self.weight}"
        basis = f"The shares are of {with_full_stop(rows)}"
        if self.blank:
            basis += f" Counted apart, as empty or saying nothing: {self.blank:,}."
        return basis

    def in_families(self, by_size: bool = False) -> list[tuple[Count, bool]]:
        """Pair each count with whether it is a parent's. Sort by group, with parents first."""
        group_order = {group: at for at, group in enumerate(self.groups)}
        totals = {(each.group, each.label): each.estimate for each in self.parents}

        def sort_key(pair: tuple[Count, bool]) -> tuple[Any, ...]:
            count, is_parent = pair
            group = group_order.get(count.group or "", 0)
            family = (parent_of(count.label) or label_text(count.label)) if self.parents else ""
            if not by_size:
                return group, family, not is_parent
            family_size = totals.get((count.group, family), count.estimate)
            return group, -family_size, family, not is_parent, -count.estimate

        pairs = [(each, False) for each in self.counts] + [(each, True) for each in self.parents]
        return sorted(pairs, key=sort_key)

    @cached_property
    def _tones_by_label(self) -> dict[tuple[str | None, Label], list[Count]]:
        by_label = defaultdict(list)
        for count in self.tones:
            by_label[count.group, count.label].append(count)
        return by_label

    def tones_of(self, total: Count) -> list[Count]:
        """Return a label's counts for each tone, given its total."""
        return self._tones_by_label.get((total.group, total.label), [])

    def to_table(self) -> Table:
        """Return a table with a row for each count. Its first row has the `notes`.

        If there are parents, the column `level` says which rows are totals of others.
        """
        columns = [*["group", "subgroup"][: len(self.by)], "label"]
        if self.tones:
            columns.append("tone")
        columns += _FIGURES
        if self.parents:
            columns.append("level")
        columns += ["base", "blank", "notes"]
        notes = " ".join([self.basis, *self.notices, str(self.teacher or "")]).strip()
        rows = list[list[Any]]()
        for total, is_parent in self.in_families():
            for count in [total] if is_parent else [total, *self.tones_of(total)]:
                cells = vars(count) | dict(zip(("group", "subgroup"), count.values, strict=False))
                cells |= {
                    "tone": count.tone or "all",
                    "level": "total" if is_parent else "label",
                    "blank": self.blank if count.group is None else self.blanks.get(count.group, 0),
                    "notes": None if rows else notes,
                }
                rows.append([cells[column] for column in columns])
        return Table.of("counts", columns, rows)

    def to_frame(self) -> Any:
        """Return the counts as a pandas data frame, with the notices in its `attrs`."""
        frame = data_frame(self.to_table()).drop(columns="notes")
        names = zip(("group", "subgroup"), self.by, strict=False)
        frame = frame.rename(columns={old: new for old, new in names if new not in frame})
        frame.attrs["notices"] = [self.basis, *self.notices]
        return frame

    def to_json(self) -> dict[str, Any]:
        def record(count: Count) -> dict[str, Any]:
            entries = dict(vars(count))
            if not self.by:
                del entries["group"], entries["values"]
            if not count.tone:
                del entries["tone"]
            return entries

        return {field.name: getattr(self, field.name) for field in fields(self)} | {
            "counts": [*map(record, self.counts)],
            "tones": [*map(record, self.tones)],
            "parents": [*map(record, self.parents)],
            "accuracy": self.accuracy and vars(self.accuracy),
            "basis": self.basis,
            "teacher": self.teacher and vars(self.teacher),
            "by_question": self.by_question and self.by_question.to_json(),
        }
