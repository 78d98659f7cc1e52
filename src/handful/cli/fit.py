"""`handful fit`"""

from handful.cli import options, shared
from handful.cli.saving import save_and_say, say_if_tuning_would_pay
from handful.core.embedded import embed_uncached
from handful.project.opening import open_work
from handful.storage.folder import require_replaceable
from handful.workflow.added import joined_task, open_remembered
from handful.workflow.fit import fit_model
from handful.workflow.tasks import keep_options
from handful.workflow.teaching import consult_teacher, prepare_for_teacher


def fit(
    examples: options.ExamplesFile,
    output: options.ModelOutput,
    no_examples: options.NoExamples = False,
    *,
    request: shared.Teaching,
    extras: shared.Extras,
    teacher: shared.AnyTeacher,
    drop_teacher: options.DropTeacher = False,
    embed: shared.Embedding,
) -> None:
    """Learn from the labelled rows, and save the model."""
    require_replaceable(output)
    work = prepare_for_teacher(
        open_work(examples, request).with_one_question(), teacher, drop_teacher
    )
    embed = embed_uncached if no_examples else embed
    task = joined_task(work, work.snapshots[0], open_remembered(work), extras)
    (task,) = consult_teacher(work, [task], teacher, embed)
    model = fit_model(task.data, task.options, task.preparation, embed)
    keep_options(work)
    save_and_say(model, output, no_examples)
    say_if_tuning_would_pay(model)
