"""The library's messages, in the page's words."""

import re

from handful.app.uploads import uploads_folder
from handful.core.errors import spelled

# How the page names an option that a message mentions.
_CONTROLS = {
    "text_column": "Text",
    "label_column": "Label column",
    "header_row": "Header row",
    "sheet": "Tab",
    "multi_label": "Several labels a row",
    "encoding": "Encoding",
    "separator": "Separator",
    "id_column": "Id column",
    "forget": "Do without",
    "keep_corrections": "Keep corrections",
    "teacher": "Model",
    "teacher_url": "Address",
    "teacher_options": "Request options",
    "teacher_column": "Answers from",
    "budget": "Budget",
    "by": "Compare by",
    "where": "Only rows where",
    "weight": "Weight",
    "per": "Period",
    "day_first": "Dates",
}
_COMMANDS = {
    "merge it with `handful codebook`": "settle its rows on this screen",
    "run `handful undo`": "press Undo",
    "`handful suggest` lists them": "“Label” shows them",
}


def as_control(name: str, value: str) -> str:
    if name in _CONTROLS:
        return f"“{_CONTROLS[name]}”"
    return f"the command's --{name.replace('_', '-')}"


def in_words(message: str) -> str:
    """Word a message for the page: with its controls for options, and uploads by name alone."""
    kept = re.escape(str(uploads_folder())) + r"[\\/]\w+[\\/]"
    for command, words in _COMMANDS.items():
        message = message.replace(command, words)
    return spelled(re.sub(kept, "", message), as_control)
