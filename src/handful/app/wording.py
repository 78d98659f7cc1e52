"""The library's messages, reworded to name the page's controls and not options or commands."""

import re
from collections.abc import Iterable
from pathlib import Path

from handful.app.payloads import Message
from handful.app.uploads import uploads_folder
from handful.core.errors import spelled
from handful.core.notices import Notice

# How the page names an option that a message mentions.
_CONTROLS = {
    "text_column": "the role “Text”",
    "label_column": "the role “Label”",
    "id_column": "the role “ID”",
    "header_row": "“Header row”",
    "sheet": "“Tab”",
    "multi_label": "“Several topics”",
    "tones": "“Topics with tones”",
    "encoding": "“Encoding”",
    "separator": "“Separator”",
    "forget": "“Do without”",
    "keep_corrections": "“Keep corrections”",
    "non_answer": "“Leave them out”, under Data",
    "real_answer": "“Keep them”, under Data,",
    "labels": "labels under Codebook",
    "descriptions": "“Import a codebook”",
    "add": "“Add an export”",
    "author": "“Their name”",
    "question": "“Another question”",
    "teacher": "“Model”",
    "teacher_url": "“Address”",
    "teacher_options": "“Request options”",
    "teacher_column": "“Answers from”",
    "budget": "“Budget”",
    "by": "“Compare by”",
    "where": "“Rows”",
    "weight": "“Weight”",
    "per": "“Trend by”",
    "day_first": "“Dates”",
    "score": "“Score”",
    "scale": "“Scale”",
    "cluster": "“Rows that belong together”",
}
# What the page says in place of advice to run a command.
_COMMANDS = {
    "merge it with `handful codebook`": "settle its rows under Review",
    "run `handful undo`": "press Undo",
    "`handful suggest` lists them": "Label shows them",
    "Write it as a sheet with `handful export`": "Open it, download its rows under Findings",
    "with `discover`": "under Codebook",
    "with `audit`": "by labelling random rows",
}
# Advice is left out if it names an option for which the page has no control.
_UNUSABLE_ADVICE = re.compile(r"(?<=[.?!]) [^.?!]*the setting “[a-z ]+”[^.?!]*[.?!]")


def as_control(name: str, value: str) -> str:
    """Spell an option as the page's control for it. This is the page's `Spelling`."""
    return _CONTROLS.get(name, f"the setting “{name.replace('_', ' ')}”")


def in_words(message: str, path: Path | None = None) -> str:
    """Reword a message for the page, with controls for options and file names for paths."""
    message = re.sub(re.escape(str(uploads_folder())) + r"[\\/][\w-]+[\\/]", "", message)
    message = message.replace(str(path), path.name) if path else message
    for command, words in _COMMANDS.items():
        message = message.replace(command, words)
    return _UNUSABLE_ADVICE.sub("", spelled(message, as_control))


def messages_of(notices: Iterable[Notice], path: Path | None = None) -> list[Message]:
    worded = {in_words(notice.message, path): notice.is_warning for notice in notices}
    return [{"text": text, "is_warning": is_warning} for text, is_warning in worded.items()]
