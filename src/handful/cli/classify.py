"""`handful classify`"""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from handful.cli import options, shared
from handful.cli.console import say
from handful.cli.destination import is_same_file
from handful.cli.next_step import command_line, plain_command
from handful.cli.results import deliver
from handful.cli.saving import say_balance, say_estimate, say_if_tuning_would_pay
from handful.core.errors import listed, quoted
from handful.tables.writing import is_given_back
from handful.workflow.classify import answered_questions, classify_rows, plan_filling
from handful.workflow.tasks import keep_options, note_output
from handful.workflow.teaching import consult_teacher, prepare_for_teacher


def classify(
    examples: options.ExamplesFile,
    texts: Annotated[
        Path | None,
        Argument(metavar="TEXTS", help="Another sheet to label, instead of the rest of EXAMPLES."),
    ] = None,
    add: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Another file of labelled rows to learn from. Repeatable."),
    ] = None,
    full_model: Annotated[
        bool,
        Option("--full-model", help="Use no quicker model for the easy rows of a large sheet."),
    ] = False,
    *,
    to: shared.Writing,
    request: shared.Teaching,
    extras: shared.Extras,
    answering: shared.Predicting,
    teacher: shared.AnyTeacher,
    drop_teacher: options.DropTeacher = False,
    embed: shared.Embedding,
    context: Context,
) -> None:
    """Learn from a sheet's labelled rows, and label the rest.

    Example: handful classify tickets.xlsx -o labelled.xlsx
    """
    aside = filter(None, (examples, *(add or ()), request.codebook, *extras))
    to.require_apart(*(path for path in aside if not is_same_file(path, texts or examples)))
    filling = plan_filling(
        examples,
        request,
        texts,
        add or (),
        extras,
        lambda work: prepare_for_teacher(work, teacher, drop_teacher),
    )
    work, tasks = filling.work, filling.tasks
    sheet = tasks[-1].now.view.sheet
    unused = ["encoding"] if to.exact else []
    if not is_given_back(sheet.table, to.format):
        unused.append("sheet")

    def command(path: Path | None, files: Iterable[Path], without: Collection[str] = ()) -> str:
        added = [word for file in files for word in ("--add", file)]
        return command_line(context, ["classify", path, *added, "-o", to.path], without)

    def again(files: Iterable[Path]) -> str:
        if work.is_whole:
            return plain_command("add", work.path, to.path)
        others = (
            file for file in dict.fromkeys(files) if not (to.path and is_same_file(file, to.path))
        )
        return command(to.path, others, unused)

    remembered = (other.path for other in filling.others if not is_same_file(other.path, work.path))
    to.require_apart(work.project.path, *remembered)
    kept = [sheet, *work.sheets()[-1:], *(other.sheets()[-1] for other in filling.others)]
    to.check(
        kept, work.label_columns, f"To go on with it, run: {again(o.path for o in filling.others)}"
    )
    tasks = consult_teacher(work, tasks, teacher, embed)
    results = classify_rows(tasks, answering, embed, full_model)
    keep_options(work)
    deliver(answered_questions(work, tasks, results), answering, to)
    needed = filling.needed_again()
    note_output(work, to.path, {**needed, **filling.unread}, results[0][1])
    for task, (model, _) in zip(tasks, results, strict=True):
        topic = f" for {task.now.question.name}" if len(tasks) > 1 else ""
        say_balance(model, topic)
        say_estimate(model, topic)
        say_if_tuning_would_pay(model, topic)
    has_place = (
        work.teaches or sheet.label_places or any(y is not None for y in tasks[0].now.answers)
    )
    if to.path and sheet.answers and not work.teaches:
        both = command(work.path, [examples, *(add or ())])
        say(f"The labels in {work.path} were not learned. To learn from them too, run: {both}")
    elif to.path:
        columns = listed(map(quoted, dict.fromkeys(task.now.question.name for task in tasks)))
        rerun = again(needed)
        place = f"the column {columns}" if has_place else f"a new column {columns}"
        say(f"To correct rows, type in {place} of {to.path}, and then run: {rerun}")
