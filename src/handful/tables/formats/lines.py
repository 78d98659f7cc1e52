"""Plain text with one text a line, and fastText's lines, which carry `__label__` words."""

import re
from collections.abc import Iterator
from itertools import islice

from handful.tables.decoding import FENCE, Text
from handful.tables.table import Joined, Rereadable, Row, Table

_LABEL = re.compile(r"(?<![^\s,])__label__(\S+?)(?:[ \t]?,(?=\s|__label__|$)|(?=\s|$))[ \t]*")


def is_fasttext(text: Text) -> bool:
    return any(_LABEL.match(line) for line in islice(text.lines(), 1000))


def read_lines(text: Text) -> Table:
    labelled = is_fasttext(text)

    def rows() -> Iterator[Row]:
        for number, line in enumerate(islice(text.lines(), start, end), start=start + 1):
            line = line.rstrip("\r\n").removeprefix("\ufeff")
            if labelled:
                labels = Joined(_LABEL.findall(line))
                yield Row(number, [_LABEL.sub("", line).strip(), labels or None])
            else:
                yield Row(number, [line])

    start = int(bool(FENCE.fullmatch(next(text.lines(), "").strip())))
    filled = (at for at, line in enumerate(text.lines(), 1) if line.strip() not in ("", "```"))
    end = max(filled, default=0)
    size = max(0, end - start)
    return Table(text.name, ["text", "label"] if labelled else ["text"], Rereadable(rows), size)
