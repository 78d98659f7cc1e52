"""Matching rows by a column of ids, and checking that the ids still mean the same rows."""

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from handful.core.errors import HandfulError, counted, option, quoted
from handful.core.non_answers import says_nothing
from handful.core.notices import note, warn
from handful.exchange.known_rows import (
    Keys,
    KnownRows,
    is_another_text,
    plain_id,
    without_redactions,
)
from handful.tables.table import Row, Table, cell_text

# So many of a small batch's texts may come again in new rows by chance.
_BY_CHANCE = 3


def tells_rows_apart(rows: Sequence[Row], place: int) -> bool:
    """Return whether most rows have a value in this column, and no value comes twice."""
    cells = [text for row in rows if (text := cell_text(row.cells[place]))]
    return len({*cells}) == len(cells) > len(rows) / 2


def require_distinct_ids(table: Table, column: str) -> None:
    place, first = table.columns.index(column), dict[str, int]()
    for row in table.rows:
        row_id = plain_id(row.cells[place])
        if row_id and first.setdefault(row_id, row.number) != row.number:
            raise HandfulError(
                f"In {table.name}, rows {first[row_id]} and {row.number} have the same {column}, "
                f"{quoted(row_id)}. Give each row its own, or name another column with "
                f"{option('id_column')}. Nothing was changed."
            )


class IdPairs:
    """The pairs of a sheet's rows and a project's that have the same id and no key so far.

    The ids are at `place` in the sheet and at `to` in the project. A paired row is changed if its
    text differs from the stored one, and is also replaced if it differs too much for an edit.
    """

    def __init__(
        self, stored: KnownRows, table: Table, texts: Sequence[str], keys: Keys, place: int, to: int
    ) -> None:
        self._stored, self._table, self._texts, self._keys = stored, table, texts, keys
        self._column = table.columns[place]
        self._ids = [plain_id(row.cells[place]) for row in table.rows]
        places = {self._ids[at]: at for at, key in enumerate(keys) if not key and self._ids[at]}
        self._pairs: dict[int, str] = {}
        same, taken = set[int](), {*keys}
        # After a renumbering, two stored rows may have one id. The one with the same text wins.
        for key, cell in zip(stored.keys, stored.column(to), strict=True):
            at = places.get(plain_id(cell))
            if at is not None and at not in same and key not in taken:
                self._pairs[at] = key
                if texts[at] in stored.texts_of(key):
                    same.add(at)
        self._unpaired = [at for at, key in enumerate(keys) if not (key or at in self._pairs)]
        self._are_row_numbers = self._ids == [*map(str, range(1, len(self._ids) + 1))]
        self._changed = sorted(self._pairs.keys() - same)
        old = {at: stored.texts_of(self._pairs[at])[0] for at in self._changed}
        self._replaced = [at for at in self._changed if is_another_text(texts[at], old[at])]

    def are_stable(self, is_named: bool, is_returned: bool, may_ask: bool) -> bool:
        """Return whether each id still stands for the row that it stood for.

        `is_named` says that the user named the column, and `is_returned` that the project wrote the
        sheet. If it `may_ask`, a doubtful case raises an error that asks the user.
        """
        name, changed, replaced = self._table.name, self._changed, self._replaced
        example = quoted(self._ids[(replaced or changed)[0]]) if changed else ""
        if replaced and is_named and is_returned:
            raise HandfulError(
                f"In {name}, the id {example} stands beside another text than its own. If only "
                "some columns were sorted, undo that. Nothing was changed."
            )
        if self._has_shifted() or (not is_named and self._has_batch_under_new_ids()):
            note(f'"{self._column}" is numbered anew in {name}, so rows are known by their cells.')
            return False
        if is_named and 2 * len(replaced) > len(self._pairs):
            raise HandfulError(
                f"The project has other texts for {counted(len(replaced), 'id')} of {name}, such "
                f"as {example}. If each export starts its ids anew, give "
                f"{option('id_column', '')}, and rows are known by their cells. Nothing was "
                "changed."
            )
        if is_named or not changed or 2 * len(changed) < len(self._pairs):
            return True
        if may_ask and 2 * len(replaced) < len(changed):
            raise self._edited_or_new(
                f"The project has similar texts for {counted(len(changed), 'id')} of {name}, such "
                f"as {example}."
            )
        return False

    def matches(self, is_named: bool, may_ask: bool) -> Keys:
        """Return every row's key. A row number that has passed to a new row gives it no key."""
        pairs, replaced = dict(self._pairs), {*self._replaced}
        labelled = [
            at
            for at in self._replaced
            if self._stored.is_labelled(pairs[at])
            if not any(map(_is_placeholder, [self._texts[at], self._stored.texts[pairs[at]]]))
        ]
        last = {*takewhile(replaced.__contains__, sorted(pairs, reverse=True))}
        for at in labelled:
            if self._are_row_numbers and (at in last or not (is_named or may_ask)):
                del pairs[at]
        if doubtful := [self._ids[at] for at in labelled if at in pairs]:
            rows, example = counted(len(doubtful), "labelled row"), quoted(doubtful[0])
            problem = f"{self._table.name} has another text for {rows}, such as the id {example}."
            if self._are_row_numbers and not is_named:
                raise self._edited_or_new(problem)
            warn(f"{problem} If they are new rows, undo this, and give {option('id_column', '')}.")
        return [key or pairs.get(at) for at, key in enumerate(self._keys)]

    def _edited_or_new(self, problem: str) -> HandfulError:
        """Return the error that asks whether the rows with other texts were edited or are new."""
        return HandfulError(
            f"{problem} If those rows were edited, give {option('id_column', self._column)}. If "
            f"they are new, give {option('id_column', '')}. Nothing was changed."
        )

    def _has_shifted(self) -> bool:
        """Return whether some id now stands beside a text that only another row had."""
        places = [*self._changed, *self._unpaired] if self._are_row_numbers else self._changed
        if not places:
            return False
        in_sheet, in_project = Counter(self._texts), Counter(self._stored.texts.values())
        texts = (self._texts[at] for at in places)
        unique = (text for text in texts if in_sheet[text] == in_project[text] == 1)
        return any(not (says_nothing(text) or _is_placeholder(text)) for text in unique)

    def _has_batch_under_new_ids(self) -> bool:
        """Return whether most of some batch's unique texts come again, beside new ids."""
        paired = {*self._pairs.values(), *self._keys}
        unpaired = {self._texts[at] for at in self._unpaired}
        times, sizes, again = Counter(self._stored.texts.values()), Counter[int](), Counter[int]()
        for key, text in self._stored.texts.items():
            if times[text] == 1:
                sizes[batch := self._stored.batch_of(key)] += 1
                again[batch] += text in unpaired and key not in paired
        return any(again[batch] > max(sizes[batch] / 2, _BY_CHANCE) for batch in sizes)


def _is_placeholder(text: str) -> bool:
    """Return whether a text has at most one word besides redactions, and so identifies no row."""
    return len(without_redactions(text).split()) <= 1
