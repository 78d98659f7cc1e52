"""Counts, as users get them."""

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

_FIGURES = ("label", "predicted", "estimate", "low", "high", "share", "share_low", "share_high")


@dataclass(frozen=True)
class Interval:
    """An estimate, with an interval of 95%."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Count:
    """`predicted` rows carry the label, a person's or the model's. `estimate` truly have it, with
    an interval of 95%. Rows that no audit speaks for count as predicted, and the interval is None.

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
    tone: Tone | None = None  # if it counts only the rows in which the label has this one


@dataclass(frozen=True)
class Counts:
    """`audited` rows of the sample have a label, and `waiting` ones have none yet. `accuracy` is
    for the rows that the model labels. `groups` gives the rows of each group. `blank` rows are
    empty or say nothing, and are not among `rows`; `blanks` gives them by group. `parents` roll up
    the labels under each. `unaudited` rows have neither a label nor a sample that speaks for them.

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
        """What the shares are of, as a sentence."""
        rows = counted(self.rows, "row")
        rows += f" where {' and '.join(self.where)}" * bool(self.where)
        rows += f", weighted by {self.weight}" * bool(self.weight)
        whose = "each group's rows, among " * bool(self.groups)
        apart = f" Counted apart, as empty or saying nothing: {self.blank:,}." * bool(self.blank)
        return f"The shares are of {whose}{with_full_stop(rows)}{apart}"

    def in_families(self, by_size: bool = False) -> list[tuple[Count, bool]]:
        """Group by group, with each parent before its children, and whether it is one."""
        order = {group: at for at, group in enumerate(self.groups)}
        totals = {(each.group, each.label): each.estimate for each in self.parents}

        def place(pair: tuple[Count, bool]) -> tuple[Any, ...]:
            each, is_parent = pair
            top = parent_of(each.label) or label_text(each.label)
            total = totals.get((each.group, top), each.estimate)
            family = top if self.parents else ""
            group = order.get(each.group or "", 0)
            return group, -total * by_size, family, not is_parent, -each.estimate * by_size

        pairs = [(each, False) for each in self.counts] + [(each, True) for each in self.parents]
        return sorted(pairs, key=place)

    @cached_property
    def _tones_by_label(self) -> dict[tuple[str | None, Label], list[Count]]:
        by_label = defaultdict(list)
        for count in self.tones:
            by_label[count.group, count.label].append(count)
        return by_label

    def tones_of(self, total: Count) -> list[Count]:
        """Return the counts into which a label's own is split by tone."""
        return self._tones_by_label.get((total.group, total.label), [])

    def to_table(self) -> Table:
        """With parents, `level` says which rows are totals of others. The first row has `notes`."""
        groups, rows = ["group", "subgroup"][: len(self.by)], list[list[Any]]()
        notes = " ".join([self.basis, *self.notices, str(self.teacher or "")]).strip()
        for count, is_parent in self.in_families():
            level = ["total" if is_parent else "label"] * bool(self.parents)
            blank = self.blank if count.group is None else self.blanks.get(count.group, 0)
            for line in [count, *([] if is_parent else self.tones_of(count))]:
                tone = [line.tone or "all"] * bool(self.tones)
                label, *figures = (getattr(line, name) for name in _FIGURES)
                cells = [*line.values, label, *tone, *figures, *level]
                rows.append([*cells, line.base, blank, None if rows else notes])
        columns = [*groups, "label", *["tone"] * bool(self.tones), *_FIGURES[1:]]
        columns += [*["level"] * bool(self.parents), "base", "blank", "notes"]
        return Table.of("counts", columns, rows)

    def to_frame(self) -> Any:
        """As a pandas data frame, with the notices in its `attrs`."""
        frame = data_frame(self.to_table()).drop(columns="notes")
        names = zip(("group", "subgroup"), self.by, strict=False)
        frame = frame.rename(columns={old: new for old, new in names if new not in frame})
        frame.attrs["notices"] = [self.basis, *self.notices]
        return frame

    def to_json(self) -> dict[str, Any]:
        def each(counts: tuple[Count, ...]) -> list[dict[str, Any]]:
            unused = () if self.by else ("group", "values")
            pairs = (vars(count).items() for count in counts)
            return [
                {k: v for k, v in own if k not in unused and (v or k != "tone")} for own in pairs
            ]

        return {field.name: getattr(self, field.name) for field in fields(self)} | {
            "counts": each(self.counts),
            "tones": each(self.tones),
            "parents": each(self.parents),
            "accuracy": self.accuracy and vars(self.accuracy),
            "basis": self.basis,
            "teacher": self.teacher and vars(self.teacher),
            "by_question": self.by_question and self.by_question.to_json(),
        }
