"""Migration from format 2, which did not say where batches came from or how rows were chosen."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from handful.core.judgements import Judgement
from handful.storage.project_records import Batch, Question, Record, Step


def migrate_log(log: Sequence[Record]) -> Iterator[Record]:
    """Yield the records of a log of format 2 as the current format has them."""
    titles = {step.step: step.title for step in log if isinstance(step, Step)}
    # A judgement from a file of examples had the word "examples" after the file's name.
    authors = {}
    for source in {record.source for record in log if isinstance(record, Judgement)}:
        file, marker, _ = source.partition(" examples")
        if marker and "." in file:
            authors[source] = Path(file).stem
    last_names = {record.id: record.name for record in log if isinstance(record, Question)}
    names, numbers = Counter[str](), dict[int, int]()
    for question, name in last_names.items():  # Each tab of a workbook could have a "label".
        names[name] += 1
        numbers[question] = names[name]
    for record in log:
        match record:
            case Batch() if not titles.get(record.step, "").startswith("adding"):
                is_examples = record.name in authors.values()
                yield record._replace(role="examples" if is_examples else "sheet")
            case Step() if record.title.startswith(("adding ", "reading ")):
                files = record.title.partition(" ")[2].split(", ")
                yield record._replace(sheets=[file.strip('"') for file in files])
            case Question() if numbers[record.id] > 1:
                yield record._replace(names=[f"{last_names[record.id]} {numbers[record.id]}"])
            case Judgement(how="blind"):
                yield record._replace(selection="random")
            case Judgement() if str(record.how) == "confirmed":
                yield record._replace(how="typed", selection="bulk")
            case Judgement() if record.source in authors:
                yield record._replace(author=authors[record.source])
            case _:
                yield record
