"""The labelled data sets. Archives are read in place, and nothing in them is unpacked to disk."""

import csv
import io
import json
import re
import tarfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

from handful.bench.sources.download import opened
from handful.data.atomic import make_folder, replacing_file
from handful.errors import HandfulError

Records = Iterator[tuple[str, dict[str, Any]]]  # each with the name of its split

_ZHANG = "https://s3.amazonaws.com/fast-ai-nlp/{}_csv.tgz"


@dataclass(frozen=True)
class Dataset:
    read: Callable[..., Records]  # takes a stream for each address
    addresses: tuple[str, ...]


def _members(archive: tarfile.TarFile) -> Iterator[tuple[PurePosixPath, IO[bytes]]]:
    for member in archive:
        if member.isfile() and (stream := archive.extractfile(member)):
            yield PurePosixPath(member.name), stream


def _zhang(stream: IO[bytes]) -> Records:
    """Zhang et al. (2015): classes.txt, and rows of a class number from 1 and the text's fields."""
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
    """Rennie's split by date. Of the headers only the subject is kept: others name the group."""
    with tarfile.open(fileobj=stream) as archive:
        for path, member in _members(archive):
            headers, _, body = member.read().decode("latin-1").partition("\n\n")
            subject = "".join(re.findall(r"^Subject: (.*)$", headers, re.MULTILINE)[:1])
            row = {"text": f"{subject}\n\n{body}".strip(), "label": path.parent.name}
            yield (
                {"20news-bydate-train": "train", "20news-bydate-test": "test"}[path.parts[-3]],
                row,
            )


DATASETS = {
    "ag_news": Dataset(_zhang, (_ZHANG.format("ag_news"),)),
    "dbpedia14": Dataset(_zhang, (_ZHANG.format("dbpedia"),)),
    "yahoo": Dataset(_zhang, (_ZHANG.format("yahoo_answers"),)),
    "20newsgroups": Dataset(
        _newsgroups, ("http://qwone.com/~jason/20Newsgroups/20news-bydate.tar.gz",)
    ),
}


def fetch_dataset(name: str, folder: Path, sources: Sequence[str] = ()) -> Counter[Path]:
    """Write `folder/name/<split>.jsonl`, and count the rows of each file."""
    dataset = DATASETS[name]
    sources = sources or dataset.addresses
    if len(sources) != len(dataset.addresses):
        raise HandfulError(f"{name} needs one --from for each of: {', '.join(dataset.addresses)}.")
    counts: Counter[Path] = Counter()
    with ExitStack() as stack:
        streams = [stack.enter_context(opened(source)) for source in sources]
        make_folder(folder / name)
        outputs = {}
        try:
            for split, row in dataset.read(*streams):
                path = folder / name / f"{split}.jsonl"
                if path not in outputs:
                    draft = stack.enter_context(replacing_file(path))
                    outputs[path] = stack.enter_context(draft.open("w", encoding="utf-8"))
                outputs[path].write(json.dumps(row) + "\n")
                counts[path] += 1
        except (tarfile.TarError, EOFError, LookupError, TypeError, ValueError, csv.Error) as error:
            raise HandfulError(
                f"{sources[0]} is not in the form of {name} ({error!r}). Give a whole copy of "
                f"{dataset.addresses[0]}."
            ) from error
    return counts
