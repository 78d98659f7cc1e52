"""What an export was labelled with: its questions, codebooks, options and files of examples.

A setup is named by a hash of itself, and each row's stamp holds that name. It is kept in the user's
state folder, and in the hidden sheet of a workbook. The stamps also list the options that it stands
for, so that they can be asked for where the setup cannot be found.
"""

import heapq
import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from handful.core.codebook import Entry
from handful.core.embedded import text_key
from handful.core.labels import Label
from handful.core.notes import load_note, save_note
from handful.core.spelling import spelling_key
from handful.learning.options import FitOptions
from handful.storage.project_records import Question
from handful.tables.formats.xlsx_layout import setup_in
from handful.tables.names import name_key, name_tuple
from handful.tables.stamps import checksum
from handful.tables.table import Table

_NOTES = "setups"
# A file of examples is recognised by the hashes of so many of its texts.
_MARKS = 32
# The letter that stands for each option in a stamp. These are stored, so none may change.
LETTERS = {
    "label_column": "q",
    "multi_label": "m",
    "parent_column": "p",
    "ignore_label": "i",
    "labels": "l",
    "add": "a",
    "clean": "k",
    "window": "w",
    "method": "M",
    "encoder": "e",
    "changes": "c",
    "seed": "s",
    "preset": "r",
    "word_vectors": "v",
    "pretrained": "t",
    "precision": "n",
    "other": "o",
    "prefix": "x",
    "balance": "b",
    "context_column": "C",
    "tones": "T",
    "non_answer": "N",
    "real_answer": "A",
}
LIST_OPTIONS = ("context_column", "non_answer", "real_answer")
PATH_OPTIONS = ("encoder", "pretrained", "word_vectors")


class QuestionSetup(NamedTuple):
    """One question of an export, with its codebook."""

    question: Question
    entries: Sequence[Entry] = ()
    labels: Sequence[Label] = ()  # Its other labels, where the rows have no stamps to show them.
    former: Sequence[tuple[str, Label]] = ()  # Old names, which files of examples may still have.

    @property
    def changed_options(self) -> dict[str, Any]:
        """The options for fitting and cleaning that affect the figures, and are not the default."""
        return {
            name: value
            for name, value in self.question.options.items()
            if name in LETTERS and value != getattr(FitOptions(), name, None)
        }

    @property
    def options_check(self) -> str:
        """A checksum of the options' values, which is the same on any computer."""
        values = {name: _portable(name, value) for name, value in self.changed_options.items()}
        values["ignore_label"] = sorted({*map(spelling_key, self.question.ignored)})
        values["parent_column"] = name_key(self.question.parent_column)
        described = (entry for entry in self.entries if entry.description)
        values["labels"] = {spelling_key(e.label): e.description.split() for e in described}
        return checksum(json.dumps(values, sort_keys=True))


class ExampleFile(NamedTuple):
    """A file with labelled rows that taught the model, and that the export does not hold."""

    path: str  # It is empty in a workbook, which may be sent to someone else.
    examples: int
    marks: Sequence[str]  # The hashes of a few of the examples' texts.


class Setup(NamedTuple):
    """All that an export's predictions depend on, besides its own rows."""

    questions: Sequence[QuestionSetup] = ()
    files: Sequence[ExampleFile] = ()

    @property
    def name(self) -> str:
        return text_key(json.dumps(self, sort_keys=True))[:5].hex()

    @property
    def options(self) -> set[str]:
        """The names of the options that it stands for, other than the label and text columns."""
        given = {"add"} if self.files else set()
        for setup in self.questions:
            question = setup.question
            given |= setup.changed_options.keys()
            values = {
                "multi_label": question.kind,
                "tones": question.kind.has_tones,
                "parent_column": question.parent_column,
                "ignore_label": question.ignored,
                "labels": setup.entries or setup.former,
            }
            given |= {name for name, value in values.items() if value}
        return given

    @property
    def examples_check(self) -> str:
        """A checksum of the examples in other files, which is the same on any computer."""
        marks = sorted({mark for file in self.files for mark in file.marks})
        return checksum("".join(marks[:_MARKS])) if marks else ""

    def save(self) -> None:
        save_note(_NOTES, self.name, json.dumps(self))

    def for_workbook(self) -> str:
        """Return the JSON for a workbook's hidden sheet, which holds no local path.

        It is empty if every option was such a path.
        """

        def shared(setup: QuestionSetup) -> QuestionSetup:
            options = setup.question.options.items()
            kept = {name: value for name, value in options if not Path(str(value)).is_absolute()}
            return setup._replace(question=setup.question._replace(options=kept))

        files = [file._replace(path="") for file in self.files]
        kept = Setup([*map(shared, self.questions)], files)
        return json.dumps({self.name: kept}) if kept.options or not self.options else ""


def _portable(name: str, value: Any) -> Any:
    """Return an option's value in a form that depends on no path, nor on how it was typed."""
    if name in PATH_OPTIONS and (Path(value).is_absolute() or Path(value).exists()):
        return "a local path"
    if name in LIST_OPTIONS:
        return sorted(map(name_key, name_tuple(value)))
    if name == "other":
        return spelling_key(value)
    if isinstance(value, Mapping):
        spell = spelling_key if name == "balance" else str
        return {spell(key): _plain_setting(each) for key, each in value.items()}
    return str(value)


def _plain_setting(value: Any) -> str:
    """Spell a share or a method's setting alike, whether it was typed or passed from Python."""
    with suppress(ValueError):
        return f"{float(str(value)):.12g}"  # Rounding makes 33.3% equal to 0.333.
    return str(value).casefold()


def find_setup(name: str, table: Table) -> Setup | None:
    """Look a setup up in the state folder, and then in the table's own workbook."""
    with suppress(ValueError, LookupError):
        return parse_setup(json.loads(load_note(_NOTES, name)))
    with suppress(ValueError, LookupError):
        return parse_setup(json.loads(setup_in(table))[name])
    return None


def parse_setup(parts: Any) -> Setup:
    return _validator()(parts)


@cache
def _validator() -> Callable[[Any], Setup]:
    from pydantic import TypeAdapter

    return TypeAdapter(Setup).validate_python


def hash_texts(texts: Iterable[str]) -> set[str]:
    """Return a short hash of each text, which does not depend on its spacing."""
    return {text_key(" ".join(text.split()))[:8].hex() for text in texts if text}


def example_file(path: Path, texts: Collection[str]) -> ExampleFile:
    marks = heapq.nsmallest(_MARKS, hash_texts(texts))
    return ExampleFile(str(path.resolve()), len(texts), marks)


def with_lists(options: Mapping[str, Any]) -> dict[str, Any]:
    """Give each option that can be repeated a list, however it was passed."""
    return {name: [*name_tuple(v)] if name in LIST_OPTIONS else v for name, v in options.items()}
