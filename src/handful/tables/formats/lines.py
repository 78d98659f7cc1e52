"""Reading plain text with one text a line, and fastText's lines with `__label__` words."""

import re
from collections.abc import Iterator
from itertools import islice

from handful.tables.decoding import FENCE, Text
from handful.tables.table import Joined, Rereadable, Row, Table

_LABEL = re.compile(r"(?<![^\s,])__label__(\S+?)(?:[ \t]?,(?=\s|__label__|$)|(?=\s|$))[ \t]*")


def is_fasttext(text: Text) -> bool:
    return any(_LABEL.match(line) for line in islice(text.lines(), 1000))


def read_lines(text: Text) -> Table:
    """Read one text from each line. An empty line between two texts is an empty text."""
    labelled = is_fasttext(text)
    start = 1 if FENCE.fullmatch(next(text.lines(), "").strip()) else 0
    filled = (at for at, line in enumerate(text.lines(), 1) if line.strip() not in ("", "```"))
    end = max(filled, default=0)

    def rows() -> Iterator[Row]:
        for number, line in enumerate(islice(text.lines(), start, end), start=start + 1):
            line = line.rstrip("\r\n").removeprefix("\ufeff")
            if labelled:
                labels = Joined(_LABEL.findall(line))
                yield Row(number, [_LABEL.sub("", line).strip(), labels or None])
            else:
                yield Row(number, [line])

    size = max(0, end - start)
    return Table(text.name, ["text", "label"] if labelled else ["text"], Rereadable(rows), size)
