"""The parts of a stamp that identify an export, and how an export is recognised by them."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from handful.core.answers import AnswerKind
from handful.core.embedded import text_key
from handful.exchange.migration.sheet_notes import find_earlier_setup
from handful.exchange.request import Request
from handful.exchange.setups import LETTERS, Setup, find_setup
from handful.tables import stamps
from handful.tables.columns import label_candidates
from handful.tables.names import BATCH, ROW, name_key
from handful.tables.own_columns import project_places
from handful.tables.sheet import Sheet
from handful.tables.stamps import Stamp, checksum, stamp_in, stamps_in
from handful.tables.table import Table
from handful.tables.text_choice import text_column_by_name

# The stamps of so many rows are read to tell which export a file is.
_SAMPLE = 200


class Export(NamedTuple):
    """A table to write, and the setup to save when it is written."""

    table: Table
    setup: Setup | None = None


class Recognised(NamedTuple):
    """What a file's stamps say of it. `missing` names the options that could not be looked up."""

    setup: Setup = Setup()
    missing: Collection[str] = ()
    parts: str = ""  # The parts of the stamps that name the setup.
    text_columns: Sequence[str] = ()
    kind: AnswerKind = AnswerKind.ONE

    def values(self, letter: str) -> list[str]:
        """Return the values of the naming parts that begin with this letter."""
        return stamps.part_values(self.parts, letter)

    @property
    def options(self) -> set[str]:
        """The names of the options that the export was made with."""
        return _options_named("".join(self.values(stamps.NEEDS)))

    def applied_to(self, request: Request) -> Request:
        """Return the request with the text columns and the kind of answer that the stamps give."""
        reader, kind = request.reader, max(request.reader.kind, self.kind)
        remembered = self.text_columns or reader.remembered
        return replace(request, reader=replace(reader, remembered=remembered, kind=kind))


def recognise(table: Table) -> Recognised:
    """Look up the setup that a table's stamps name, or else return what the stamps alone say."""
    with_parts = [stamp for stamp in stamps_in(table, _SAMPLE) if stamp and stamp.parts]
    if not with_parts:
        return Recognised(find_earlier_setup(table) or Setup())
    names = Counter("".join(stamp.values(stamps.SETUP)) for stamp in with_parts)
    ((name, _),) = names.most_common(1)
    stamp = next(stamp for stamp in with_parts if "".join(stamp.values(stamps.SETUP)) == name)
    letters = "".join(stamp.values(stamps.NEEDS))
    needs, examples = _options_named(letters), "".join(stamp.values(stamps.EXAMPLES))
    parts = (
        _naming_parts(name, letters, stamp.values(stamps.OPTION_VALUES), examples) if name else ""
    )
    if name and (setup := find_setup(name, table)):
        return Recognised(setup, needs - setup.options - {"label_column"}, parts)
    columns = {checksum(name_key(column)): column for column in table.columns}
    texts = [columns[check] for check in stamp.values(stamps.TEXT_COLUMN) if check in columns]
    if not stamp.values(stamps.TEXT_COLUMN):
        texts = [*filter(None, [text_column_by_name(table)])]
    kind = AnswerKind.of("multi_label" in needs, "tones" in needs)
    return Recognised(Setup(), needs - {"multi_label", "tones"}, parts, texts, kind)


def naming_parts(setup: Setup, table: Table) -> str:
    """Return the parts of a stamp that name this setup. They are empty if none is needed."""
    needs, questions = setup.options, [each.question for each in setup.questions]
    if [[question.name] for question in questions] != [label_candidates(table) or ["label"]]:
        needs.add("label_column")
    letters = "".join(letter for option, letter in LETTERS.items() if option in needs)
    checks = sorted({question.options_check for question in setup.questions})
    return _naming_parts(setup.name, letters, checks, setup.examples_check) if needs else ""


def _options_named(letters: str) -> set[str]:
    return {option for option, letter in LETTERS.items() if letter in letters}


def _naming_parts(name: str, letters: str, option_checks: Sequence[str], examples: str) -> str:
    parts = f".{stamps.SETUP}{name}.{stamps.NEEDS}{letters}"
    parts += "".join(f".{stamps.OPTION_VALUES}{check}" for check in option_checks)
    return f"{parts}.{stamps.EXAMPLES}{examples}" if examples else parts


def column_parts(sheet: Sheet) -> str:
    """Return the parts of a stamp that tell columns apart, where their names would mislead."""
    table = sheet.table
    named = () if sheet.text_columns == (text_column_by_name(table),) else sheet.text_columns
    parts = "".join(f".{stamps.TEXT_COLUMN}{checksum(name_key(name))}" for name in named)
    batches = {at for at, name in enumerate(table.columns) if name.endswith(BATCH)}
    is_users = batches and batches.isdisjoint(project_places(table))
    return f"{parts}.{stamps.OWN_SHEET}" if is_users else parts


def prediction_stamps(sheet: Sheet) -> Iterator[Stamp]:
    """Yield a stamp for each row that a saved model labels.

    A row that has a stamp keeps it, but for the checksums of its text and its predictions.
    """
    columns: Sequence[str] = sheet.table.columns
    place, shared = columns.index(ROW) if ROW in columns else None, column_parts(sheet)
    for row in sheet.table.rows:
        text, old = sheet.text_of(row), None if place is None else stamp_in(row.cells[place])
        key = text_key(f"{row.number} {text}")[:8].hex()
        stamp = old or Stamp(key, stamps.NO_STEP, stamps.LABELLED, shared)
        parts = (
            part
            for part in stamp.parts.split(".")[1:]
            if part[0] not in (stamps.PREDICTION, stamps.TEXT)
        )
        yield stamp._replace(parts=".".join(["", *parts, stamps.TEXT + checksum(text)]))
