"""A sheet, and what a person has made of it. The file is only ever read."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from handful.core.audit import Audit, extended
from handful.core.embedded import text_key
from handful.core.errors import HandfulError, listed, quoted
from handful.core.examples import Examples
from handful.core.gathering import gather
from handful.core.labels import Answer, Label, each_label, label_text
from handful.core.limits import LABELS
from handful.core.notices import suppress_notices
from handful.core.spelling import as_known, spelling_key, tidied, trimmed
from handful.storage.label_store import Entries, LabelStore
from handful.tables.answers import earlier_answers
from handful.tables.audit_columns import audit_in, with_audit
from handful.tables.reader import Reader
from handful.tables.sheet import Sheet
from handful.tables.table import Hints

Labels = tuple[str, ...]
_SKIPPED, _ROW = "skipped", "row"
_LONGEST_NAME = 200


@dataclass(frozen=True)
class Layout:
    """How to read the file. What is left out is inferred."""

    sheet: str | None = None
    header_row: int | None = None
    text_columns: tuple[str, ...] = ()
    label_columns: tuple[str, ...] = ()
    multi_label: bool = False
    encoding: str | None = None
    separator: str | None = None
    ignored: tuple[str, ...] = ()
    codes: Mapping[str, Label] = field(default_factory=dict)

    @classmethod
    def of(cls, saved: Mapping[str, Any]) -> Self:
        values: dict[str, Any] = {
            k: tuple(v) if isinstance(v, list) else v for k, v in saved.items()
        }
        return cls(**values)

    def overruled_by(self, reader: Reader) -> Self:
        given = {**vars(reader.hints), **vars(reader)}
        said = {name: given[name] for name in vars(self) if given[name] or type(given[name]) is int}
        return self.of(vars(self) | said)

    @property
    def reader(self) -> Reader:
        hints = Hints(self.sheet, self.encoding, self.header_row, self.separator)
        return Reader(
            self.text_columns,
            self.label_columns,
            hints,
            self.ignored,
            self.multi_label,
            (),
            self.codes,
        )


@dataclass(frozen=True)
class Conflict:
    """The file changed under a label that was given here. Without a `place`, its row is gone."""

    key: str
    text: str
    here: Labels | None
    in_file: Labels | None
    place: int | None


class Labelling:
    """A row is known by its text and by how many like it come before, so that a label follows its
    row when the file is sorted or grows. Each change is one step of the store."""

    def __init__(self, path: Path, layout: Layout, store: LabelStore, question: str | None) -> None:
        """A `question` names the labels of one column. It holds even if the file renames that."""
        self.path, self.layout, self._store = path, layout, store
        sheet = layout.reader.labelled(path, optional=True)
        sheet = sheet.with_label_columns(layout.label_columns or ["label"])
        self.sheet = sheet = replace(sheet, table=replace(sheet.table, rows=[*sheet.table.rows]))
        self.rows, self.texts = [*sheet.table.rows], sheet.texts
        if not any(self.texts):
            raise HandfulError(
                f"{path.name} has no row with a text. Choose another column or sheet."
            )
        self.sheet_name = getattr(sheet.table.origin, "sheet", layout.sheet)
        self.subject = json.dumps([self.sheet_name, sheet.label_columns])
        earlier = store.entries.get("questions", {}).get(self.subject)
        self.question: str = question or earlier or text_key(self.subject).hex()[:8]
        seen: Counter[str] = Counter()
        self.keys = []
        for text in self.texts:
            self.keys.append(f"{self.question}/{text_key(text).hex()}/{seen[text]}")
            seen[text] += 1
        self._rows_digest = text_key(" ".join(sorted(self.keys))).hex()
        self.places = {key: place for place, key in enumerate(self.keys)}
        self._in_file = [
            None if y is None else tuple(map(label_text, each_label(y))) for y in sheet.labels
        ]
        self._file_audit, self.earlier_answers = audit_in(sheet.table), earlier_answers(sheet.table)
        self.answers: list[Labels | None] = [*self._in_file]
        self.skipped: set[int] = set()
        self.refresh(store.entries)

    def refresh(self, changed: Iterable[str]) -> None:
        """After these entries of the store have changed."""
        entries = self._store.entries
        for name in changed:
            kind, _, key = name.partition(" ")
            if (place := self.places.get(key)) is not None and kind == _ROW:
                self.answers[place] = (
                    _labels(entries[name]["labels"]) if name in entries else self._in_file[place]
                )
            elif place is not None:
                (self.skipped.add if name in entries else self.skipped.discard)(place)
        used = dict.fromkeys(label for answer in self.answers if answer for label in answer)
        # From each label to its description.
        self.labels: dict[str, str] = dict.fromkeys(used, "") | entries.get(
            f"labels {self.question}", {}
        )
        saved = entries.get(f"audit {self.question}")
        self.audit = (
            Audit(*map(self._present, (saved["sample"], saved["before"])))
            if saved
            else self._file_audit
        )
        # A sample speaks only for the rows that it was drawn from.
        self.is_audit_stale = saved is not None and saved["rows"] != self._rows_digest
        self.audit = Audit() if self.is_audit_stale else self.audit
        self.waiting = [place for place in self.audit.sample if self.answers[place] is None]

    def examples(self) -> Examples | None:
        """None while there is too little to learn from."""
        several = self.layout.multi_label
        rows = [
            (t, y)
            for t, y in zip(self.texts, self.answers, strict=True)
            if t and (y or (several and y is not None))
        ]
        if len(self.labels) < 2:
            return None
        described: dict[Label, str] = {label: text for label, text in self.labels.items() if text}
        texts, answers = (
            [text for text, _ in rows],
            [y if several else y[0] for _, y in rows if y is not None],
        )
        with suppress_notices():
            return gather(
                texts, answers, (), described, multi_label=several, named=self.labels
            ).examples

    def filled_in(self) -> Sheet:
        """The sheet as it would be had the person typed in the file, as the commands read it."""
        known = [y for answer in self.sheet.labels for y in each_label(answer)][:1]
        # A file's labels are of one type, so one name among numbers turns them all into text.
        as_text = bool(known) and any(
            type(as_known(y, known)) is not type(known[0]) for y in self.labels
        )
        known = [] if as_text else known
        new: dict[int, Answer] = {}
        for place, (answer, old) in enumerate(zip(self.answers, self._in_file, strict=True)):
            if answer != old or (as_text and answer):
                typed = tuple(
                    as_known(y, known) if known and not isinstance(known[0], str) else y
                    for y in answer or ()
                )
                new[place] = (
                    typed
                    if answer is not None and self.layout.multi_label
                    else next(iter(typed), None)
                )
        sheet = self.sheet
        missing = [y for y in self.labels if sheet.indicators and y not in sheet.label_columns]
        for label in missing:  # each label of a yes-or-no sheet has a column
            place = len(sheet.table.columns)
            table = sheet.table.with_column(place, label, lambda row: None)
            sheet = replace(sheet, table=table, label_places=[*sheet.label_places, place])
        sheet = sheet.relabelled(new, ())
        table = with_audit(sheet, self.audit) if self.audit.sample else sheet.table
        return replace(sheet, table=table, labels=tidied(sheet.labels, typed=False))

    def require_one_label_a_row(self) -> None:
        if rows := [
            r.number
            for r, y in zip(self.rows, self.answers, strict=True)
            if y is not None and len(y) != 1
        ]:
            raise HandfulError(
                f"Rows {listed(rows)} have several labels, or none. Give each one first."
            )

    def conflicts(self) -> list[Conflict]:
        found = []
        for name, entry in self._store.entries.items():
            if name.startswith(f"{_ROW} {self.question}/"):
                key, here = name.partition(" ")[2], _labels(entry["labels"])
                place = self.places.get(key)
                in_file = None if place is None else self._in_file[place]
                is_gone = place is None and here is not None
                if is_gone or (
                    place is not None and in_file not in (here, _labels(entry["in_file"]))
                ):
                    found.append(Conflict(key, entry["text"], here, in_file, place))
        return found

    # Each of the rest gives the entries that would make a change.

    def labelled(self, answers: Mapping[str, Sequence[str] | None], first: bool = False) -> Entries:
        """A name that is new makes a label. With `first`, no other label is replaced."""
        labels, entries = dict(self.labels), dict[str, Any]()
        for key, answer in answers.items():
            names = (
                None
                if answer is None
                else tuple(dict.fromkeys(self._name(y, labels) for y in answer))
            )
            if names is not None and len(names) != 1 and not self.layout.multi_label:
                raise HandfulError("A row takes one label. To give several, say so under Sheet.")
            if first and (old := self.answers[place := self.place_of(key)]) not in (None, names):
                raise HandfulError(
                    f"Row {self.rows[place].number} was labelled {listed(old or ['with none'])} in "
                    "another tab, and stays so. To change it, find it under Rows."
                )
            labels |= {name: "" for name in names or () if name not in labels}
            entries |= self._row_entry(self.place_of(key), names)
        return entries | self._labels_entry(labels)

    def passed_over(self, key: str) -> Entries:
        return {f"{_SKIPPED} {self.keys[self.place_of(key)]}": True}

    def described(self, descriptions: Mapping[str, str]) -> Entries:
        labels = dict(self.labels)
        for name, description in descriptions.items():
            labels[self._name(name, labels)] = description.strip()
        return self._labels_entry(labels)

    def renamed(self, old: str, new: str | None) -> Entries:
        """To a name in use, it is a merge. To None, the label is deleted."""
        if old not in self.labels:
            raise HandfulError(
                f"There is no label {quoted(old)}. It may have changed in another tab."
            )
        labels = {label: text for label, text in self.labels.items() if label != old}
        if new is not None:
            new = self._name(new, labels)
            labels[new] = " ".join(filter(None, (labels.get(new), self.labels[old])))
        entries = self._labels_entry(labels)
        for place, answer in enumerate(self.answers):
            if answer and old in answer:
                names = tuple(dict.fromkeys(filter(None, (new if y == old else y for y in answer))))
                entries |= self._row_entry(place, names or None)
        return entries

    def settled(self, key: str, keep: bool) -> Entries:
        """Of a conflict, `keep` the label that was given here, or else take the file's word."""
        place = self.place_of(key) if keep else None
        return (
            {f"{_ROW} {key}": None}
            if place is None
            else self._row_entry(place, self.answers[place])
        )

    def audited(self, count: int) -> Entries:
        audit = extended(self.audit, self.texts, self.answers, count, 0)
        keys = {part: [self.keys[place] for place in own] for part, own in vars(audit).items()}
        return {f"audit {self.question}": {**keys, "rows": self._rows_digest}}

    def carried_over(self, old: "Labelling") -> Entries:
        """When other columns of the same sheet make the text, its rows get other keys."""
        if old.question != self.question:
            return {}
        keys = {row.number: key for row, key in zip(self.rows, self.keys, strict=True)}
        moved = {
            key: keys[row.number]
            for row, key in zip(old.rows, old.keys, strict=True)
            if row.number in keys
        }
        saved = self._store.entries
        names = [
            (kind, key) for kind in (_ROW, _SKIPPED) for key in moved if f"{kind} {key}" in saved
        ]
        entries: dict[str, Any] = {f"{kind} {key}": None for kind, key in names}
        entries |= {f"{kind} {moved[key]}": saved[f"{kind} {key}"] for kind, key in names}
        if audit := saved.get(name := f"audit {self.question}"):
            parts = {part: [moved.get(key, key) for key in audit[part]] for part in vars(Audit())}
            entries[name] = {
                **parts,
                "rows": audit["rows"] if old.is_audit_stale else self._rows_digest,
            }
        return entries

    def place_of(self, key: str) -> int:
        if key not in self.places:
            raise HandfulError(
                "That row is no longer in the sheet, which has changed or was closed."
            )
        return self.places[key]

    def _row_entry(self, place: int, labels: Labels | None) -> dict[str, Any]:
        entry = {
            "labels": labels,
            "in_file": self._in_file[place],
            "text": self.texts[place][:2000],
        }
        return {f"{_ROW} {self.keys[place]}": entry}

    def _labels_entry(self, labels: Mapping[str, str]) -> dict[str, Any]:
        if len(labels) > LABELS:
            raise HandfulError(f"There can be no more than {LABELS:,} labels.")
        name = f"labels {self.question}"
        return {} if labels == self._store.entries.get(name) else {name: labels}

    def _name(self, typed: str, known: Collection[str]) -> str:
        """As it is spelled already, if it is."""
        if typed in known:
            return typed
        name, marks = " ".join(trimmed(typed).split()), ";,|" * self.layout.multi_label
        if not 0 < len(name) <= _LONGEST_NAME:
            raise HandfulError(f"A label needs a name of 1 to {_LONGEST_NAME} characters.")
        if any(mark in name for mark in marks):
            raise HandfulError(
                f"In a cell, {' '.join(marks)} separate labels. Leave them out of a name."
            )
        if self.sheet.indicators and name in {*self.sheet.table.columns} - {
            *self.sheet.label_columns
        }:
            raise HandfulError(
                f"Each label has a column here, and {quoted(name)} is taken. Choose another."
            )
        return next((label for label in known if spelling_key(label) == spelling_key(name)), name)

    def _present(self, keys: Iterable[str]) -> tuple[int, ...]:
        return tuple(self.places[key] for key in keys if key in self.places)


def _labels(saved: Sequence[str] | None) -> Labels | None:
    return None if saved is None else tuple(saved)
