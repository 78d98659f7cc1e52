"""What each column of a table is for. Its cells decide, and its name only breaks a tie."""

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
from handful.tables.table import Row, Table, cell_text
from handful.tables.ticked_values import read_ticks

# A column of "question" says which open question each row answers. One of "ticks" holds several
# ticked values in a cell.
Role = Literal["text", "id", "label", "date", "score", "group", "question", "ticks", "ignored"]

_SAMPLE, _PROSE_WORDS = 500, 3.5
FEW_VALUES = 60  # in a column of groups
_MOST_STEPS, _MOST_QUESTIONS, _MOSTLY = 15, 30, 0.9
# Chinese and Japanese have no spaces, so there two characters count as a word.
_WORD = re.compile(r"[\u3040-\u9fff]{2}|[^\W\d_]\S*")


@dataclass(frozen=True, eq=False)
class Profile:
    """A sample of one column's cells."""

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
        """A JSON object is neither a text nor a label, whatever its key."""
        cells = (row.cells[self.place] for row in self.sample[:1])
        return any(isinstance(cell, dict) and "choices" not in cell for cell in cells)

    @property
    def filled(self) -> float:
        """The share of the rows that have a value."""
        return self.values.total() / max(len(self.sample), 1)

    @cached_property
    def answers(self) -> list[str]:
        """The texts that say something. A tool's word for a skipped question counts once."""
        cells = (row.cells[self.place] for row in self.sample)
        texts = Counter(cell.strip() for cell in cells if isinstance(cell, str))
        for commonest, _ in texts.most_common(1) if len(texts) > _MOST_STEPS else ():
            texts[commonest] = 1
        return [text for text in texts.elements() if not says_nothing(text)]

    @cached_property
    def words(self) -> float:
        """The mean number of words in an answer."""
        return sum(len(_WORD.findall(text)) for text in self.answers) / max(len(self.answers), 1)

    @property
    def is_varied(self) -> bool:
        """A column "Title" may hold only Mr and Ms, and a column "Response" only Yes and No."""
        return 3 * len({*self.answers}) > len(self.answers)

    @cached_property
    def is_prose(self) -> bool:
        """Whether its cells mostly differ, and have several words."""
        is_distinct = 2 * len({*self.answers}) > len(self.answers)
        return is_distinct and self.words >= _PROSE_WORDS and not self.is_question

    @cached_property
    def is_capitalised(self) -> bool:
        """Whether most words begin with a capital, as in names and addresses."""
        words = [word for text in self.answers for word in _WORD.findall(text)[1:]]
        return 3 * sum(word.istitle() for word in words) > 2 * len(words)

    @cached_property
    def is_question(self) -> bool:
        if self.chosen:
            return self.chosen == "question"
        values = self.values
        if not 1 < len(values) <= min(_MOST_QUESTIONS, values.total() / 3):
            return False
        asked = sum(rows for value, rows in values.items() if value.endswith(("?", "？", "؟")))
        return 2 * asked > values.total() or name_key(self.name) in QUESTION_NAMES

    @cached_property
    def is_score(self) -> bool:
        """Bare numbers could be floors or branches, so for those the name decides."""
        if self.chosen:
            return self.chosen == "score"
        if not 1 < len(self.values) <= FEW_VALUES or not (scale := read_scale(self.values)):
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
        """Return its role, unless it holds labels, which only the user or its name can say."""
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
    """Sample the whole table evenly or, if it is read as a stream, its first rows."""
    rows = table.rows
    sample = rows[:: 1 + len(rows) // _SAMPLE] if isinstance(rows, list) else islice(rows, _SAMPLE)
    sample, chosen = [*sample], chosen or {}
    return [Profile(name, at, sample, chosen.get(name)) for at, name in enumerate(table.columns)]


def question_column(table: Table, places: Collection[int]) -> str | None:
    """Find the column that says which open question each row answers, among these `places`."""
    others = (profile for profile in profiles_of(table) if profile.place in places)
    return next((profile.name for profile in others if profile.is_question), None)
