"""Inferring the role of each column in a table: mainly from its cells, and then from its name."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Literal

from handful.core.errors import HandfulError
from handful.core.non_answers import says_nothing
from handful.tables.dates import read_dates
from handful.tables.names import QUESTION_NAMES, SCORE_WORDS, match_id_name, name_key
from handful.tables.scales import read_scale
from handful.tables.table import Row, Table, cell_text, is_nested_object
from handful.tables.ticked_values import read_ticks

# A "question" column says which open question each row answers. A "ticks" column holds several
# ticked values in a cell.
# ticked values in a cell.
Role = Literal["text", "id", "label", "date", "score", "group", "question", "ticks", "ignored"]

FEW_VALUES = 60  # the most distinct values that a column of groups may have
_SAMPLE = 500  # rows
_PROSE_WORDS = 3.5  # the least mean number of words in a column of prose
_MOST_STEPS = 15  # of a scale
_MOST_QUESTIONS = 30
_MOSTLY = 0.9  # the share of a column's distinct values that must be dates
# Chinese and Japanese have no spaces, so there two characters count as a word.
_WORD = re.compile(r"[\u3040-\u9fff]{2}|[^\W\d_]\S*")


@dataclass(frozen=True, eq=False)
class Profile:
    """What a sample of the table's rows shows about one column."""

    name: str
    place: int
    sample: Sequence[Row]
    chosen: Role | None = None  # the role that a person has given it

    @cached_property
    def values(self) -> Counter[str]:
        """Count the rows of each distinct value."""
        cells = (row.cells[self.place] for row in self.sample)
        return Counter(filter(None, (cell_text(cell).strip() for cell in cells)))

    @property
    def is_nested(self) -> bool:
        return any(is_nested_object(row.cells[self.place]) for row in self.sample[:1])

    @property
    def filled(self) -> float:
        """Return the share of the rows that have a value."""
        return self.values.total() / max(len(self.sample), 1)

    @cached_property
    def answers(self) -> list[str]:
        """Return the texts that say something.

        Among many distinct texts the commonest counts only once, since it may be a survey tool's
        placeholder for a skipped question.
        """
        cells = (row.cells[self.place] for row in self.sample)
        texts = Counter(cell.strip() for cell in cells if isinstance(cell, str))
        if len(texts) > _MOST_STEPS:
            commonest, _ = texts.most_common(1)[0]
            texts[commonest] = 1
        return [text for text in texts.elements() if not says_nothing(text)]

    @cached_property
    def words(self) -> float:
        """Return the mean number of words in an answer."""
        return sum(len(_WORD.findall(text)) for text in self.answers) / max(len(self.answers), 1)

    @property
    def is_varied(self) -> bool:
        """Return whether over a third of the answers differ, unlike a "Title" of Mr and Ms."""
        return 3 * len({*self.answers}) > len(self.answers)

    @cached_property
    def is_prose(self) -> bool:
        """Return whether most answers differ, and they have several words on average."""
        is_distinct = 2 * len({*self.answers}) > len(self.answers)
        return is_distinct and self.words >= _PROSE_WORDS and not self.is_question

    @cached_property
    def is_capitalised(self) -> bool:
        """Return whether most words begin with a capital, as in names and addresses."""
        words = [word for text in self.answers for word in _WORD.findall(text)[1:]]
        return 3 * sum(word.istitle() for word in words) > 2 * len(words)

    @cached_property
    def is_question(self) -> bool:
        """Return whether the column repeats a few questions, and so says which each row answers."""
        if self.chosen:
            return self.chosen == "question"
        values = self.values
        if not 1 < len(values) <= min(_MOST_QUESTIONS, values.total() / 3):
            return False
        with_question_mark = sum(
            rows for value, rows in values.items() if value.endswith(("?", "？", "؟"))
        )
        return 2 * with_question_mark > values.total() or name_key(self.name) in QUESTION_NAMES

    @cached_property
    def is_score(self) -> bool:
        """Return whether the column holds scores.

        Bare numbers could be floors or branches, so for those the column's name decides.
        """
        if self.chosen:
            return self.chosen == "score"
        scale = read_scale(self.values) if 1 < len(self.values) <= FEW_VALUES else None
        if scale is None:
            return False
        if scale.is_explicit:
            return len({*scale.numbers.values()}) <= _MOST_STEPS or scale.top is not None
        small = sum(self.values[text] for text, n in scale.numbers.items() if 0 <= n <= 10)
        return 2 * small > self.values.total() and bool(SCORE_WORDS.search(name_key(self.name)))

    @cached_property
    def is_date(self) -> bool:
        texts, enough = [*self.values], _MOSTLY * len(self.values)
        with suppress(HandfulError):
            return any(read_dates(texts, day_first, False, enough) for day_first in (True, False))
        return False

    @cached_property
    def role(self) -> Role:
        """Return the column's role. It is never inferred to be "label" from the cells."""
        if self.chosen:
            return self.chosen
        values = self.values
        if not values or not self.name.strip():
            return "ignored"
        if self.is_question:
            return "question"
        if self.is_score:
            return "score"
        is_id = match_id_name(self.name) and 2 * len(values) > min(values.total(), FEW_VALUES)
        if is_id and not self.is_prose:
            return "id"
        if self.is_date:
            return "date"
        if read_ticks(values):
            return "ticks"
        if self.is_prose and not self.is_capitalised:
            return "text"
        if len(values) == values.total() > 1 and not any(" " in value for value in values):
            return "id"
        return "group" if len(values) <= min(FEW_VALUES, 1 + values.total() / 2) else "ignored"


def profiles_of(table: Table, chosen: Mapping[str, Role] | None = None) -> list[Profile]:
    """Profile each column, from evenly spaced rows or, if the table streams, from its first."""
    rows, chosen = table.rows, chosen or {}
    if isinstance(rows, list):
        sample = rows[:: 1 + len(rows) // _SAMPLE]
    else:
        sample = list(islice(rows, _SAMPLE))
    return [Profile(name, at, sample, chosen.get(name)) for at, name in enumerate(table.columns)]


def question_column(table: Table, places: Collection[int]) -> str | None:
    """Find the column that says which open question each row answers, among these `places`."""
    others = (profile for profile in profiles_of(table) if profile.place in places)
    return next((profile.name for profile in others if profile.is_question), None)
