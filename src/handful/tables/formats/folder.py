"""Reading a folder that has a subfolder for each label, and a file for each text.

Files outside the subfolders are unlabelled.
"""

import re
from pathlib import Path

from handful.core.errors import HandfulError, counted, listed
from handful.core.limits import CELL_CHARACTERS
from handful.core.notices import note, warn
from handful.tables.decoding import Text
from handful.tables.formats.mail import message_text
from handful.tables.source import Source, explain_read_errors
from handful.tables.table import Hints, Table

_TEXT_EXTENSIONS = {"", ".txt", ".text", ".md", ".eml", ".html", ".htm"}
_SPLIT = re.compile(
    r"(.*[-_ ])?(train|test|dev|val|valid|eval)(ing|ation|uation)?([-_ ]?set)?", re.I
)


def read_folder(folder: Path, hints: Hints) -> Table:
    paths = files_in(folder)
    if others := [path for path in paths if not _is_text(path)]:
        files = counted(len(others), "file")
        warn(f"Left out {files} of another kind than text: {listed(others)}.")
    paths = [*filter(_is_text, paths)]
    if not paths:
        raise HandfulError(
            f"{folder} holds no text files. Give a file, or a folder that holds a folder of .txt "
            "or .eml files for each label."
        )
    outer = {path.parts[0] for path in paths if len(path.parts) > 1}
    inner = sorted({path.parts[1] for path in paths if len(path.parts) > 2})
    depth = 0  # of the folders that name the labels
    if inner and all(map(_SPLIT.fullmatch, outer)):
        depth = 1
        note(f"Taking the folders inside {listed(sorted(outer))} as the labels: {listed(inner)}.")
    elif inner:
        note(f"The labels are the outer folders of {folder}. Ignored the inner: {listed(inner)}.")

    def cells(path: Path) -> list[str]:
        source = Source(folder / path)
        if path.suffix.lower() == ".eml":
            text = message_text(source)
        elif source.size > CELL_CHARACTERS:
            raise HandfulError(f"{source.name} has over {CELL_CHARACTERS:,} bytes. Shorten it.")
        else:
            text = "".join(Text.of(source, hints.encoding).lines()).strip()
        return [path.as_posix(), text, "".join(path.parent.parts[depth : depth + 1])]

    return Table.of(str(folder), ["file", "text", "label"], map(cells, paths))


def files_in(folder: Path) -> list[Path]:
    """Return the relative paths of all files below a folder, except hidden ones and markers.

    Programs such as Spark leave markers like `_SUCCESS` beside their data.
    """
    with explain_read_errors(str(folder)):
        paths = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    hidden = (".", "__", "_SUCCESS", "_committed", "_started", "_metadata", "_common", "_delta_")
    return [path for path in paths if not any(part.startswith(hidden) for part in path.parts)]


def _is_text(path: Path) -> bool:
    return path.suffix.lower() in _TEXT_EXTENSIONS
