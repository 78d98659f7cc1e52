"""`handful fit`"""

from dataclasses import replace

from handful.cli import options, shared
from handful.cli.saving import save_and_say, say_if_tuning_would_pay
from handful.core.embedded import embed_uncached
from handful.storage.folder import require_replaceable
from handful.workflow.fit import fit_model


def fit(
    examples: options.ExamplesFile,
    output: options.ModelOutput,
    no_examples: options.NoExamples = False,
    *,
    fitting: shared.Fitting,
    extras: shared.Extras,
    multi_label: options.MultiLabel = False,
    preparation: shared.Preparing,
    reader: shared.LabelsReader,
    embed: shared.Embedding,
) -> None:
    """Learn from the labelled rows, and save the model."""
    require_replaceable(output)
    reader = replace(reader, multi_label=multi_label).with_codes(extras.descriptions)
    sheet = reader.labelled(examples, optional=extras.name_labels)
    preparation = replace(preparation, text_columns=sheet.text_columns, codes=reader.codes)
    model = fit_model(
        reader.training_data([sheet], extras),
        fitting,
        preparation,
        embed_uncached if no_examples else embed,
    )
    save_and_say(model, output, no_examples)
    say_if_tuning_would_pay(model)
