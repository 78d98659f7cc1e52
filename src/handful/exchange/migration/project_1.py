"""Migration from format 1, the workbench's store, which named each row by a hash of its text.

Its last steps are played again, so that they can still be undone.
"""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from handful.core.answers import AnswerKind, each_label
from handful.core.audit import Audit
from handful.core.embedded import text_key
from handful.core.errors import HandfulError
from handful.core.judgements import How, Judgement
from handful.core.labels import label_text
from handful.core.notices import suppress_notices
from handful.exchange.adding import add_sheet
from handful.exchange.adding_labels import Origin
from handful.exchange.request import Request
from handful.project.audits import audit_of, record_audit
from handful.project.project import Project
from handful.storage.project_records import Batch, Question, Record, StoredRow
from handful.storage.project_store import Transaction
from handful.tables.reader import Reader
from handful.tables.table import Hints

Entries = Mapping[str, Any]


def migrate_store(file: Transaction, path: Path, sheet: Path | None) -> list[Record]:
    """Convert a store of format 1 to a log. That needs its sheet, which is usually beside it."""
    if not (sheet := sheet or path.with_suffix("")).exists():
        raise HandfulError(
            f"{path} is in an earlier format, and can be opened only beside its sheet, "
            f"{sheet.name}."
        )
    last = {key: json.loads(value) for key, value in file.select("SELECT key, value FROM entries")}
    query = "SELECT title, earlier FROM steps ORDER BY number"
    steps = [(json.loads(title), json.loads(earlier)) for title, earlier in file.select(query)]
    # A change of columns gave the rows other names, so no earlier step can be played.
    start = max((at + 1 for at, step in enumerate(steps) if "layout" in step[1]), default=0)
    first, changes = dict(last), []
    for title, earlier in reversed(steps[start:]):
        changes.append((title, {key: first.get(key) for key in earlier}))
        first |= earlier
    project, questions = Project(), []
    with project.changing(""), suppress_notices():
        for name, layout in _layouts(last, [earlier for _, earlier in steps]).items():
            try:
                questions.append(_Question(project, name, layout, sheet, last))
            except HandfulError:  # Its tab or its column is gone, but its labels are kept.
                if name == last.get("question"):
                    raise
                labelling = {key: layout.get(key) for key in ("label_columns", "multi_label")}
                questions.append(
                    _Question(project, name, last.get("layout", {}) | labelling, sheet, last)
                )
            questions[-1].play(first, is_first=True)
        if questions:
            project.set_outline(project.outline._replace(question=questions[-1].id))
    for title, entries in reversed(changes):
        with project.changing(title, questions[-1].id):
            questions[-1].play(entries)
    return project.log


def _layouts(last: Entries, earlier: Sequence[Entries]) -> dict[str, Entries]:
    """Map each question's name to the last layout of its sheet. The one in use comes last."""
    layouts: dict[str, Entries] = {}
    for subject, name in last.get("questions", {}).items():
        layouts[name] = dict(zip(("sheet", "label_columns"), json.loads(subject), strict=True))
    for entries in (*earlier, last):
        if entries.get("layout") and (name := entries.get("question")):
            named = {key: value for key, value in entries["layout"].items() if value or value == 0}
            layouts[name] = {**layouts.pop(name, {}), **named}
    if name := last.get("question"):
        layouts[name] = layouts.pop(name, {})
    return layouts


class _Question:
    """One question of the old store, whose entries are played into a project."""

    def __init__(
        self, project: Project, name: str, layout: Entries, path: Path, last: Entries
    ) -> None:
        self._project, self._name, self._last = project, name, last
        hints = Hints(**{k: layout[k] for k in vars(Hints()).keys() & layout.keys()})
        texts, labels, ignored = (
            layout.get(key) or [] for key in ("text_columns", "label_columns", "ignored")
        )
        kind = AnswerKind(bool(layout.get("multi_label")))
        reader = Reader(texts, labels, hints, ignored, kind)
        sheet, seen, names = reader.labelled(path, optional=True), Counter[str](), []
        for text in sheet.texts:
            names.append(f"{name}/{text_key(text).hex()}/{seen[text]}")
            seen[text] += 1
        # The file is read as it was, so that a cell which has changed since is still a conflict.
        former_answers = {}
        for place, (row_name, answer) in enumerate(zip(names, sheet.labels, strict=True)):
            entry = last.get(f"row {row_name}")
            if entry and (entry["in_file"] or []) != [*map(label_text, each_label(answer))]:
                former_answers[place] = kind.read(entry["in_file"])
        table = (
            sheet.with_label_columns((labels or ["label"]) if former_answers else ())
            .relabelled(former_answers, kind)
            .table
        )
        question = Question(label_columns=labels, kind=kind, ignored=ignored)
        origin, request = Origin(path.name, follows=True), Request(reader)
        ((self.id, self._view),) = add_sheet(
            project, table, [question], request, origin
        ).views.items()
        self._keys = dict(zip(names, self._view.keys, strict=True))
        self._digest = text_key(" ".join(sorted(names))).hex()
        self._in_file = dict(project.verdicts(self.id))
        self._labels: Entries = {}
        self._sample: set[str] = set()
        self._seen: set[str] = set()
        book = project.codebook(self.id)
        project.set_codebook(book.with_codes(code._replace(born=0) for code in book.live))

    def play(self, entries: Entries, is_first: bool = False) -> None:
        """Record the new values of these entries. A value of None takes an entry away."""
        if (labels := entries.get(f"labels {self._name}")) is not None:
            self._set_labels(labels)
        if audit := entries.get(f"audit {self._name}"):
            self._draw(audit, is_first)
        for name, entry in entries.items():
            kind, _, row = name.partition(" ")
            if not row.startswith(f"{self._name}/"):
                continue
            if kind == "row" and (entry or not is_first):
                self._label(row, entry)
            elif kind == "skipped" and entry and row in self._keys:
                self._judge(self._keys[row], None, "skipped")

    def _set_labels(self, labels: Entries) -> None:
        book, kept = self._project.codebook(self.id), set()
        for name, text in labels.items():
            book = book if book.find(name) else book.with_new([book.spell(name)])
            code = book.require(name)
            label = name if isinstance(code.label, str) else code.label
            book = book.with_codes([code._replace(label=label, description=text, declared=True)])
            kept.add(code.id)
        gone = (code for code in map(book.find, self._labels) if code and code.id not in kept)
        self._project.set_codebook(book.with_codes(c._replace(retired=book.step) for c in gone))
        self._labels = labels

    def _draw(self, audit: Entries, is_first: bool) -> None:
        view, verdicts = self._view, dict(self._project.verdicts(self.id))
        sample, before = (
            {self._keys[row] for row in audit[part] if row in self._keys}
            for part in ("sample", "before")
        )
        for key in sample - self._sample:
            if (verdict := verdicts.get(key)) and verdict.codes is not None:
                if is_first or verdict.opinions[0].judgement.source:
                    self._judge(key, verdict.codes, "blind")
                else:  # The row had been labelled with the predictions in view.
                    self._seen.add(key)
        self._sample |= sample
        # If rows have come or gone since, nobody knows which rows the sample was drawn from.
        is_current = audit["rows"] == self._digest
        strata = tuple(int(is_current or key in sample or key in before) for key in view.keys)
        blind, seen = self._places(sample - self._seen), self._places(self._seen)
        drawn = Audit(blind, self._places(before), strata, seen)
        record_audit(
            self._project, self.id, view.keys, audit_of(self._project, self.id, view), drawn
        )

    def _label(self, row: str, entry: Entries | None) -> None:
        project = self._project
        if row not in self._keys and not self._keep_gone_row(row):
            return
        key, book = self._keys[row], project.codebook(self.id)
        codes: Sequence[int] | None = self._in_file[key].codes if key in self._in_file else None
        if entry is not None:
            for name in entry["labels"] or ():
                if not book.find(name):
                    book = book.with_new([book.spell(name)], declared=False)
            project.set_codebook(book)
            codes = entry["labels"] and [book.require(name).id for name in entry["labels"]]
        is_blind = key in self._sample - self._seen and codes is not None
        self._judge(key, codes, "blind" if is_blind else "typed")

    def _keep_gone_row(self, row: str) -> bool:
        """Store a labelled row that has left the sheet, so that it goes on teaching.

        Return False if the old store had forgotten its label.
        """
        if not (entry := self._last.get(f"row {row}")):
            return False
        project, key = self._project, text_key(row)[:8].hex()
        column = project.questions[self.id].text_columns[0]
        cells = [entry["text"] if name == column else None for name in project.outline.columns]
        if 0 not in project.batches:
            project.record([Batch(project.step, 0, "earlier", "sheet")])
        project.record([StoredRow(project.step, key, 0, cells)])
        self._keys[row] = key
        return True

    def _judge(self, key: str, codes: Sequence[int] | None, how: How) -> None:
        step, overrules = self._project.step, how != "skipped"
        judgement = Judgement(step, self.id, key, codes, how=how, overrules=overrules, basis=step)
        self._project.record(
            [judgement._replace(selection="random") if how == "blind" else judgement]
        )

    def _places(self, keys: set[str]) -> tuple[int, ...]:
        return tuple(sorted(self._view.places[key] for key in keys))
