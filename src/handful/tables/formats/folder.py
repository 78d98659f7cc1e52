"""A folder with a folder for each label, and a file for each text. Loose files are unlabelled."""

from collections.abc import Iterator
from pathlib import Path

from handful.core.errors import HandfulError, counted, listed
from handful.core.limits import CELL_CHARACTERS
from handful.core.notices import warn
from handful.tables.decoding import Text
from handful.tables.source import Source, readable
from handful.tables.table import Hints, Rereadable, Row, Table

_TEXT_EXTENSIONS = {"", ".txt", ".text", ".md", ".eml", ".html", ".htm"}


def read_folder(folder: Path, hints: Hints) -> Table:
    with readable(str(folder)):
        paths = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    paths = [path for path in paths if not any(part.startswith((".", "__")) for part in path.parts)]
    if others := [path for path in paths if path.suffix.lower() not in _TEXT_EXTENSIONS]:
        warn(
            f"Left out {counted(len(others), 'file')} of another kind than text: {listed(others)}."
        )
    paths = [path for path in paths if path.suffix.lower() in _TEXT_EXTENSIONS]
    if not paths:
        raise HandfulError(
            f"{folder} holds no text files. Give a file, or a folder that holds a folder of .txt "
            "files for each label."
        )

    def rows() -> Iterator[Row]:
        for number, path in enumerate(paths, start=1):
            source = Source(folder / path)
            if source.size > CELL_CHARACTERS:
                raise HandfulError(f"{source.name} has over {CELL_CHARACTERS:,} bytes. Shorten it.")
            text = "".join(Text.of(source, hints.encoding).lines()).strip()
            yield Row(number, [path.as_posix(), text, path.parts[0] if path.parent.name else ""])

    return Table(str(folder), ["file", "text", "label"], Rereadable(rows), sum(1 for _ in rows()))
