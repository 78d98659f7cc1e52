"""From a file's bytes to its lines."""

import codecs
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

from handful.core.errors import HandfulError, option, quoted
from handful.core.limits import LINE_CHARACTERS
from handful.core.notices import note
from handful.tables.source import Source

_MARKS = {  # UTF-32 first, since its mark begins with that of UTF-16
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_UNDECODED = re.compile("[\udc80-\udcff]")
# Western European words seldom hold three accented letters in a row. Those of other scripts do.
_FOREIGN_RUN = re.compile(rb"[\xc0-\xff]{3}|(?:[\x81-\xff]{2}){3}")
_FIX = f'Save it as UTF-8 (in Excel, "CSV UTF-8"), or name its encoding with {option("encoding")}'


@dataclass(frozen=True)
class Text:
    source: Source
    encoding: str

    @classmethod
    def of(cls, source: Source, encoding: str | None) -> "Text":
        """A byte-order mark says more than the user can, since one option covers every file."""
        start = source.start(4096)
        marked = next((name for mark, name in _MARKS.items() if start.startswith(mark)), None)
        return cls(source, marked or (_known(encoding) if encoding else _detected(source, start)))

    @property
    def name(self) -> str:
        return self.source.name

    def lines(self) -> Iterator[str]:
        """With their endings, whichever of the three those are."""
        for number, line in enumerate(_raw_lines(self.source, self.encoding), start=1):
            if "\0" in line:
                raise HandfulError(
                    f"{self.name} is not a text file (line {number} holds a zero byte). {_FIX}."
                )
            if _UNDECODED.search(line):
                raise HandfulError(f"{self.name}, line {number} is not {self.encoding}. {_FIX}.")
            yield line.removeprefix("\ufeff") if number == 1 else line


def _raw_lines(source: Source, encoding: str) -> Iterator[str]:
    with source.open() as stream, io.TextIOWrapper(stream, encoding, "surrogateescape", "") as text:
        try:
            while line := text.readline(LINE_CHARACTERS + 1):
                if len(line) > LINE_CHARACTERS:
                    raise HandfulError(
                        f"{source.name} has a line of over {LINE_CHARACTERS:,} characters. Put "
                        "each row on a line of its own."
                    )
                yield line
        except UnicodeError as error:
            raise HandfulError(f"{source.name} is not whole {encoding} text. {_FIX}.") from error


def _known(encoding: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)
    except (LookupError, ValueError) as error:
        raise HandfulError(
            f'There is no encoding "{encoding}". Give a name such as utf-8, cp1252 or shift_jis.'
        ) from error
    return encoding


def _detected(source: Source, start: bytes) -> str:
    for encoding, zeros in (("utf-16-le", start[1::2]), ("utf-16-be", start[::2])):
        if zeros.count(0) > max(len(zeros) / 4, 0.9 * start.count(0)):
            return encoding
    if b"\0" in start:
        return "utf-8"  # which `lines` refuses as binary
    first, sound, broken, foreign = (0, b""), 0, 0, 0
    for number, line in enumerate(_raw_lines(source, "utf-8"), start=1):
        if _UNDECODED.search(line):
            content = line.encode(errors="surrogateescape")
            first = first if broken else (number, content)
            broken, foreign = broken + 1, foreign + bool(_FOREIGN_RUN.search(content))
        elif not line.isascii():
            sound += 1
    if not broken:
        return "utf-8"
    if foreign > broken / 3:
        raise HandfulError(
            f"{source.name} is neither UTF-8 nor Windows-1252 (see line {first[0]}). {_FIX}, such "
            "as cp1251, gbk or shift_jis."
        )
    if sound:
        raise HandfulError(f"{source.name} mixes UTF-8 with other text (line {first[0]}). {_FIX}.")
    words = (word for word in first[1].decode("cp1252", "replace").split() if not word.isascii())
    note(
        f"Reading {source.name} as Windows-1252. "
        f"If {quoted(next(words, ''))} in line {first[0]} looks wrong, give {option('encoding')}."
    )
    return "cp1252"
