"""The split of one labelled file into a task, for `handful bench draw`."""

from pathlib import Path

import numpy as np

from handful.bench.tasks import Rows
from handful.core.atomic import replacing_folder
from handful.core.errors import HandfulError
from handful.tables.table import Table
from handful.tables.writing import write_table

_SHOTS, _DRAWS = (1, 5, 20), 3
_LARGEST_PARTS = {"test": 1500, "dev": 1000, "unlabelled": 4000}


def draw_task(rows: Rows, folder: Path, seed: int) -> list[int]:
    """Write a task, and return the numbers of shots for which every label had enough texts.

    The test set, the development set and the pool each take up to a fifth of the distinct texts.
    The examples are drawn from the rest.
    """
    if folder.exists():
        raise HandfulError(f"{folder} exists, so it was left alone. Choose another path.")
    distinct = list({text: at for at, text in enumerate(rows.texts)}.values())
    order = np.random.default_rng(seed).permutation(distinct)
    files = {}
    for name, most in _LARGEST_PARTS.items():
        part, order = np.split(order, [min(most, len(distinct) // 5)])
        files[name] = rows.select(part)
    rest = rows.select(order)
    for shots in _SHOTS:
        for draw in range(_DRAWS):
            drawn = rest.draw(shots, draw)
            if len(drawn.texts) == shots * len(set(rows.labels)):
                files[f"k{shots}-s{draw}"] = drawn
    if len(files) == len(_LARGEST_PARTS) or not files["test"].texts:
        raise HandfulError("Some label has too few texts to draw from. Add more, or leave it out.")
    with replacing_folder(folder) as draft:
        for name, file_rows in files.items():
            columns = ["text"] if name == "unlabelled" else ["text", "label"]
            cells = (
                row[: len(columns)] for row in zip(file_rows.texts, file_rows.labels, strict=True)
            )
            write_table(Table.of(name, columns, cells), draft / f"{name}.jsonl", "jsonl")
    return [shots for shots in _SHOTS if f"k{shots}-s0" in files]
