"""Refusing files that are not tables, with a message that says what each one is."""

import re
import zipfile
from typing import NoReturn

from handful.core.errors import HandfulError
from handful.tables.archives import ZIP
from handful.tables.decoding import Text
from handful.tables.source import Source

OLD_OFFICE = b"\xd0\xcf\x11\xe0"

_COPY = "Copy its texts into a spreadsheet, one a row, and save that as Excel (.xlsx) or CSV."
_EXPORT = "Export its rows as CSV or JSON Lines."
_UNPACK = "Unpack it, and give the table inside."
_ROWS = "Give a file of rows, such as CSV."
_BY_FIRST_BYTES = {
    b"\x89PNG": ("a PNG picture", _ROWS),
    b"\xff\xd8\xff": ("a JPEG picture", _ROWS),
    b"GIF89a": ("a GIF picture", _ROWS),
    b"%PDF": ("a PDF document", _COPY),
    b"{\\rtf": ("an RTF document", _COPY),
    b"SQLite format 3\0": ("an SQLite database", _EXPORT),
    b"\0\1\0\0Standard ": ("an Access database", _EXPORT),
    b"ARROW1\0": ("an Arrow or Feather file", _EXPORT),
    b"\xff\xff\xff\xff": ("an Arrow stream", _EXPORT),
    b"\0" * 12 + b"\xc2\xea\x81\x60": ("a SAS data set", _EXPORT),
    b"RDX3\n": ("a file of R's", _EXPORT),
    b"X\n\0\0\0": ("a file of R's", _EXPORT),
    b"\x80\x04\x95": ("a Python pickle", _EXPORT),
    b"\x80\x05\x95": ("a Python pickle", _EXPORT),
    b"7z\xbc\xaf": ("a 7-Zip archive", _UNPACK),
    b"Rar!\x1a": ("a RAR archive", _UNPACK),
    b"\x28\xb5\x2f\xfd": ("a Zstandard archive", _UNPACK),
}
_BY_ZIP_PART = {
    "word/document.xml": "a Word document",
    "ppt/presentation.xml": "a PowerPoint presentation",
    "META-INF/container.xml": "an EPUB book",
}
_BY_OPEN_DOCUMENT_TYPE = {
    b"opendocument.text": "an OpenDocument text",
    b"opendocument.presentation": "an OpenDocument presentation",
}
_BY_OLD_OFFICE_STREAM = {
    "WordDocument": "a Word document",
    "PowerPoint Document": "a PowerPoint presentation",
    "__substg1.0_": "an Outlook message",
}
_BY_FIRST_CHARACTERS = {
    r"(?m)^nlu:\s*$[\s\S]*^\s*- intent:|\A## intent:": (
        "Rasa's training data",
        'Write it as CSV, with each example under "text" and its intent under "label".',
    ),
    r"\A<\?xml": ("an XML file", _EXPORT),
    r"(?i)\A<(!doctype html|html)\b": ("a web page", "Save its rows as CSV."),
    r"\A(WEBVTT\b|1\s+\d\d:\d\d:\d\d,\d+ --> )": ("a file of subtitles", _COPY),
}
_BY_EXTENSION = {"yml": "a YAML file", "yaml": "a YAML file", "xml": "an XML file"}


def require_no_other_file(source: Source) -> None:
    """Refuse a document, picture or database, as told by its first bytes or its parts."""
    for start, (kind, fix) in _BY_FIRST_BYTES.items():
        if source.head.startswith(start):
            _refuse(source, kind, fix)
    if kinds := _office_kinds(source):
        _refuse(source, kinds[0], _COPY)


def require_no_markup(text: Text, is_codebook: bool) -> None:
    """Refuse text that has a structure of its own, and so is not one text a line."""
    for pattern, (kind, fix) in _BY_FIRST_CHARACTERS.items():
        if re.search(pattern, text.opening[:2000]):
            _refuse(text.source, kind, fix)
    # A codebook's lines of "name: description" are also YAML.
    if (named := _BY_EXTENSION.get(text.source.extension)) and not is_codebook:
        _refuse(text.source, named, _EXPORT)


def _office_kinds(source: Source) -> list[str]:
    """Return what kind of office document the file is. The list is empty for a workbook."""

    def has_stream(name: str) -> bool:
        return name.encode("utf-16-le") in source.head

    # A workbook may have a document embedded in it, or name one in a cell.
    if source.head.startswith(OLD_OFFICE) and source.is_small and not has_stream("Workbook\0"):
        return [kind for stream, kind in _BY_OLD_OFFICE_STREAM.items() if has_stream(stream)]
    if not source.head.startswith(ZIP):
        return []
    with source.open() as stream:
        parts = zipfile.ZipFile(stream).namelist() if zipfile.is_zipfile(stream) else []
    kinds = [kind for part, kind in _BY_ZIP_PART.items() if part in parts]
    return kinds + [
        kind for mark, kind in _BY_OPEN_DOCUMENT_TYPE.items() if mark in source.head[:100]
    ]


def _refuse(source: Source, kind: str, fix: str) -> NoReturn:
    raise HandfulError(f"{source.name} is {kind}, not a table. {fix}")
