"""The labelled data sets. Archives are read in place, and nothing in them is unpacked to disk."""

import csv
import io
import json
import re
import tarfile
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

import numpy as np

from handful.bench.episodic.splits import bao_label
from handful.bench.sources.download import open_source
from handful.core.atomic import make_folder, replacing_file
from handful.core.errors import HandfulError

Records = Iterator[tuple[str, dict[str, Any]]]  # Each row comes with the name of its split.

_ZHANG = "https://s3.amazonaws.com/fast-ai-nlp/{}_csv.tgz"
_RENNIE = "http://qwone.com/~jason/20Newsgroups/20news-bydate.tar.gz"
_BAO = "https://people.csail.mit.edu/yujia/files/distributional-signatures/data.zip"
_ARCHIVE_ERRORS = (tarfile.TarError, zipfile.BadZipFile, EOFError)


@dataclass(frozen=True)
class Dataset:
    read: Callable[[IO[bytes]], Records]
    address: str


def _members(archive: tarfile.TarFile) -> Iterator[tuple[PurePosixPath, IO[bytes]]]:
    for member in archive:
        if member.isfile() and (stream := archive.extractfile(member)):
            yield PurePosixPath(member.name), stream


def _zhang(stream: IO[bytes]) -> Records:
    """Read an archive of Zhang et al. (2015). A row has a class number from 1, then its text."""
    with tarfile.open(fileobj=stream) as archive:
        files = {path.name: member for path, member in _members(archive)}
        classes = files["classes.txt"].read().decode().splitlines()
        for split in ("train", "test"):
            lines = io.TextIOWrapper(files[f"{split}.csv"], encoding="utf-8", newline="")
            for number, *fields in csv.reader(lines):
                text = ". ".join(filter(None, map(str.strip, fields)))
                text = " ".join(re.sub(r"\\n|\\|<br />", " ", text).split())
                yield split, {"text": text, "label": classes[int(number) - 1].strip()}


def _newsgroups(stream: IO[bytes]) -> Records:
    """Read Rennie's split by date. Only the subject header is kept, as others name the group."""
    with tarfile.open(fileobj=stream) as archive:
        for path, member in _members(archive):
            headers, _, body = member.read().decode("latin-1").partition("\n\n")
            subject = "".join(re.findall(r"^Subject: (.*)$", headers, re.MULTILINE)[:1])
            split = {"20news-bydate-train": "train", "20news-bydate-test": "test"}[path.parts[-3]]
            yield split, {"text": f"{subject}\n\n{body}".strip(), "label": path.parent.name}


def _bao(name: str, stream: IO[bytes]) -> Records:
    """Read a set of Bao et al. (2020), turning its inclusive word spans into character spans."""
    with zipfile.ZipFile(stream) as archive:
        paths = {PurePosixPath(path).name: path for path in archive.namelist()}
        for line in archive.read(paths[f"{name}.json"]).splitlines():
            record = json.loads(line)
            words = record["text"]
            row: dict[str, Any] = {"text": " ".join(words)}
            row["label"] = bao_label(name, int(record["label"]))
            starts = np.cumsum([0, *(len(word) + 1 for word in words)]).tolist()
            for end in record.keys() & {"head", "tail"}:
                row[end] = [starts[record[end][0]], starts[record[end][-1] + 1] - 1]
            yield "all", row


DATASETS = {
    "ag_news": Dataset(_zhang, _ZHANG.format("ag_news")),
    "dbpedia14": Dataset(_zhang, _ZHANG.format("dbpedia")),
    "yahoo": Dataset(_zhang, _ZHANG.format("yahoo_answers")),
    "20newsgroups": Dataset(_newsgroups, _RENNIE),
    **{name: Dataset(partial(_bao, name), _BAO) for name in ("huffpost", "fewrel")},
}


def fetch_dataset(name: str, folder: Path, source: str | None = None) -> Counter[Path]:
    """Write `folder/name/<split>.jsonl`, and count the rows of each file."""
    dataset = DATASETS[name]
    source = source or dataset.address
    counts: Counter[Path] = Counter()
    with ExitStack() as stack:
        stream = stack.enter_context(open_source(source))
        make_folder(folder / name)
        outputs = {}
        try:
            for split, row in dataset.read(stream):
                path = folder / name / f"{split}.jsonl"
                if path not in outputs:
                    draft = stack.enter_context(replacing_file(path))
                    outputs[path] = stack.enter_context(draft.open("w", encoding="utf-8"))
                outputs[path].write(json.dumps(row) + "\n")
                counts[path] += 1
        except (*_ARCHIVE_ERRORS, LookupError, TypeError, ValueError, csv.Error) as error:
            raise HandfulError(
                f"{source} is not in the form of {name} ({error!r}). Give a whole copy of "
                f"{dataset.address}."
            ) from error
    return counts
