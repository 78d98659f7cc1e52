"""`handful classify`"""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from handful.cli import options, shared
from handful.cli.console import say
from handful.cli.destination import is_same_file
from handful.cli.next_step import command_line
from handful.cli.results import deliver
from handful.cli.saving import say_balance, say_estimate, say_if_tuning_would_pay
from handful.core.errors import listed, quoted
from handful.tables.predictions import Answered
from handful.tables.writing import is_given_back
from handful.workflow.classify import classified, questions_of


def classify(
    examples: options.ExamplesFile,
    texts: Annotated[
        Path | None,
        Argument(metavar="[TEXTS]", help="The texts to label. Without it, the rest of EXAMPLES."),
    ] = None,
    add: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="More labelled rows, which join the sheet. Repeatable."),
    ] = None,
    *,
    to: shared.Writing,
    answering: shared.Predicting,
    fitting: shared.Fitting,
    extras: shared.Extras,
    multi_label: options.MultiLabel = False,
    preparation: shared.Preparing,
    reader: shared.LabelsReader,
    embed: shared.Embedding,
    context: Context,
) -> None:
    """Learn from the labelled rows, and label the others."""
    aside = filter(None, (examples, *(add or ()), *extras.paths))
    to.require_apart(*(path for path in aside if not is_same_file(path, texts or examples)))
    reader = replace(reader, multi_label=multi_label).with_codes(extras.descriptions)
    first = reader.texts(examples)
    sheet = reader.beside(first).texts(texts) if texts else first
    others = [first] * bool(texts) + [reader.beside(first).added(path) for path in add or ()]
    questions = questions_of(reader, sheet, others, extras, teaches=not texts)
    unused = ["encoding"] * to.exact + ["sheet"] * (not is_given_back(sheet.table, to.format))

    def again(files: Iterable[object]) -> str:
        added = [word for file in dict.fromkeys(files) for word in ("--add", file)]
        return command_line(context, ["classify", to.path, *added, "-o", to.path], unused)

    advice = f"To go on with it, run: {again(Path(other.table.name) for other in others)}"
    to.check([sheet, *others], reader.label_columns, advice)
    preparation = replace(preparation, text_columns=first.text_columns)
    results = list(classified(questions, fitting, preparation, answering, embed))
    pairs = list(zip(questions, results, strict=True))
    deliver([Answered(q.name, q.sheet, m.labels, found) for q, (m, found) in pairs], answering, to)
    for question, (model, _) in pairs:
        topic = f" for {question.name}" * (len(pairs) > 1)
        say_balance(model, topic)
        say_estimate(model, topic)
        say_if_tuning_would_pay(model, topic)
    if to.path and all(question.is_own and question.sheet.label_places for question in questions):
        columns = listed(map(quoted, dict.fromkeys(question.name for question in questions)))
        command = again(Path(file) for question in questions for file in question.elsewhere)
        say(f"To correct rows, type in the column {columns} of {to.path}, and then run: {command}")
