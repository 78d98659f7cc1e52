"""From a project's format 2, which did not say where batches came from or how rows were chosen."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from handful.core.judgements import Judgement
from handful.storage.project_records import Batch, Question, Record, Step


def migrate_log(log: Sequence[Record]) -> Iterator[Record]:
    titles = {step.step: step.title for step in log if isinstance(step, Step)}
    # A file of examples was told by the end of its judgements' source, before any step's token.
    sources = {j.source: j.source.partition(" examples") for j in log if isinstance(j, Judgement)}
    authors = {source: Path(parts[0]).stem for source, parts in sources.items() if parts[1]}
    authors = {source: stem for source, stem in authors.items() if "." in sources[source][0]}
    names, numbers, last = Counter[str](), dict[int, int](), dict[int, str]()
    for record in log:
        if isinstance(record, Question):
            last[record.id] = record.name
    for question, name in last.items():  # each tab of a workbook could have a question "label"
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
                yield record._replace(names=[f"{last[record.id]} {numbers[record.id]}"])
            case Judgement(how="blind"):
                yield record._replace(selection="random")
            case Judgement() if str(record.how) == "confirmed":
                yield record._replace(how="typed", selection="bulk")
            case Judgement() if record.source in authors:
                yield record._replace(author=authors[record.source])
            case _:
                yield record
