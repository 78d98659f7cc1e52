"""`handful fit`"""

from dataclasses import replace

from handful.actions import classify
from handful.cli import options, shared
from handful.cli.saving import save_and_say, say_if_tuning_would_pay
from handful.core.embedded import embed_uncached
from handful.storage.folder import require_replaceable


def fit(
    examples: options.ExamplesFile,
    output: options.ModelOutput,
    no_examples: options.NoExamples = False,
    *,
    request: shared.Teaching,
    inputs: shared.Inputs,
) -> None:
    """Learn from the labelled rows, and save the model."""
    require_replaceable(output)
    inputs = replace(inputs, embed=embed_uncached) if no_examples else inputs
    model = classify.fit(examples, request, inputs)
    save_and_say(model, output, no_examples)
    say_if_tuning_would_pay(model)
