"""Decoding a file's bytes into lines of text."""

import codecs
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import chardet

from handful.core.errors import HandfulError, option, quoted
from handful.core.limits import LINE_CHARACTERS
from handful.core.notices import note
from handful.tables.source import Source

# These are what Excel and Notepad write, around the world. Among all the encodings that chardet
# knows, a short Western file is too often taken for a rare one.
_ERAS = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_MAC
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
FENCE = re.compile(r"```+ ?\w*")  # the line above and below a block of code in Markdown
_OPENING_BYTES = 100_000
# The sample has about this much plain ASCII. With none, Western files were misread more often, and
# with more, files in other languages were.
_CONTEXT_BYTES = 60
_UNDECODED = re.compile("[\udc80-\udcff]")
_FIX = (
    f"""Save it as UTF-8 (in Excel, "CSV UTF-8"), or name its encoding with {option("encoding")}"""
)


@dataclass(frozen=True)
class Text:
    """A text file, with the encoding that it is read in."""

    source: Source
    encoding: str

    @classmethod
    def of(cls, source: Source, encoding: str | None) -> "Text":
        """Use the user's `encoding`, or else detect one.

        A byte-order mark overrules the user, since one option covers all of a command's files.
        """
        if encoding and not source.head.startswith(_BYTE_ORDER_MARKS):
            return cls(source, _require_known(encoding))
        lines = _sample_lines(source)
        sample = b"".join(lines.values())
        detected = chardet.detect(sample, encoding_era=_ERAS, prefer_superset=True)
        encoding = detected["encoding"] or "utf-8"
        if not (encoding.lower().startswith("utf") or sample.isascii()):
            _require_no_mixture(source.name, lines)
            words = sample.decode(encoding, "replace").split()
            word = quoted(next((word for word in words if not word.isascii()), ""))
            note(
                f"Reading {source.name} as {encoding}. If {word} looks wrong, give "
                f"{option('encoding')}."
            )
        return cls(source, encoding)

    @property
    def name(self) -> str:
        return self.source.name

    @cached_property
    def opening(self) -> str:
        """Return the start of the text, without leading white space, for telling its format."""
        start = self.source.head[:_OPENING_BYTES].decode(self.encoding, "replace")
        return start.removeprefix("\ufeff").lstrip()

    def lines(self) -> Iterator[str]:
        """Yield the lines with their endings, which may be LF, CRLF or CR."""
        name, most = self.name, LINE_CHARACTERS
        with (
            self.source.open() as stream,
            io.TextIOWrapper(stream, self.encoding, "surrogateescape", "") as text,
        ):
            try:
                for number, line in enumerate(iter(partial(text.readline, most + 1), ""), start=1):
                    if len(line) > most:
                        raise HandfulError(
                            f"{name} has a line of over {most:,} characters. Put each row on a "
                            "line of its own."
                        )
                    if "\0" in line:
                        raise HandfulError(
                            f"{name} is not a text file (line {number} holds a zero byte). {_FIX}."
                        )
                    if not line.isascii() and _UNDECODED.search(line):
                        raise HandfulError(f"{name}, line {number} is not {self.encoding}. {_FIX}.")
                    yield line.removeprefix("\ufeff") if number == 1 else line
            except UnicodeError as error:
                raise HandfulError(f"{name} is not whole {self.encoding} text. {_FIX}.") from error


def without_fences(content: str) -> str:
    """Remove the Markdown fences that come with text which is copied from a chat."""
    content = re.sub(rf"\A(\s*){FENCE.pattern}", r"\1", content)
    return content.rstrip().rstrip("`") if content[-100:].rstrip().endswith("```") else content


def _require_known(encoding: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)
        # This fails for codecs such as "idna", which are not for files.
        b"text".decode(encoding, "replace")
    except (LookupError, ValueError) as error:
        raise HandfulError(
            f'There is no encoding "{encoding}". Give a name such as utf-8, cp1252 or shift_jis.'
        ) from error
    return encoding


def _sample_lines(source: Source) -> dict[int, bytes]:
    """Return the file's first few words, and its first lines that are not plain ASCII, by number.

    Given the other lines too, chardet misreads most English files that have a few lines in another
    language.
    """
    lines, size, context = {}, 0, 0
    with source.open() as stream:
        for number, line in enumerate(iter(partial(stream.readline, _OPENING_BYTES), b""), 1):
            if not line.isascii() or 0 in line:  # UTF-16 has a zero byte beside each ASCII one
                lines[number] = line
                size += len(line)
                if size >= _OPENING_BYTES:
                    break
            elif context < _CONTEXT_BYTES:
                lines[number] = line
                context += len(line)
    return lines


def _require_no_mixture(name: str, lines: dict[int, bytes]) -> None:
    """Refuse UTF-8 with a few stray bytes, since a legacy encoding would garble the rest."""
    lines = {at: line for at, line in lines.items() if not line.isascii()}
    stray = [at for at, line in lines.items() if line.decode(errors="ignore").encode() != line]
    if stray and 2 * len(stray) <= len(lines):
        raise HandfulError(f"{name} mixes UTF-8 with other text (line {stray[0]}). {_FIX}.")
