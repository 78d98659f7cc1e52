"""`handful pretrain`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from handful.actions.tasks import read_labelled
from handful.cli import options, shared
from handful.cli.console import say
from handful.core.notices import warn
from handful.learning.options import FitOptions
from handful.learning.pretrain import pretrain_folder
from handful.methods.registry import EPISODIC


def pretrain(
    data: Annotated[
        Path, Argument(metavar="DATA", help="Texts of ten labels or more, with plenty of each.")
    ],
    output: Annotated[Path, Option("--output", "-o", help="The folder to write.")],
    method: Annotated[
        str, Option(metavar="NAME", help=f"One of: {', '.join(EPISODIC)}.")
    ] = "protonet",
    extractor: Annotated[bool, Option("--extractor", help="Add the difference extractor.")] = False,
    mi: Annotated[
        float, Option(metavar="ALPHA", help="The weight of the mutual-information loss.")
    ] = 0.0,
    validation: Annotated[
        Path | None, Option(help="Texts of other labels. By default, a fifth of DATA's labels.")
    ] = None,
    encoder: options.Encoder = "default",
    preset: options.Preset = "default",
    word_vectors: options.WordVectors = None,
    device: options.Device = "auto",
    threads: options.Threads = None,
    changes: options.Changes = None,
    seed: options.Seed = 0,
    *,
    reader: shared.LabelsReader,
) -> None:
    """Meta-train an episodic method, for `fit --pretrained`.

    It needs other labels that have plenty of examples. It resumes if it is cut short.
    """
    fitting = FitOptions(
        method, encoder, options.parse_changes(changes), seed, preset, word_vectors, device
    )
    dataset = read_labelled(data, reader)
    held_out = read_labelled(validation, reader.beside(dataset.view.sheet)) if validation else None
    pretrained = pretrain_folder(dataset, held_out, fitting.with_extractor(extractor, mi), output)
    steps, accuracies = pretrained.validation["steps"], pretrained.validation["accuracies"]
    settings, best = pretrained.learner.settings, accuracies.index(max(accuracies))
    say(
        f"Saved {output}, from step {steps[best]:,} of {steps[-1]:,}. On held-out labels, "
        f"{settings.ways}-way {settings.shots}-shot accuracy went from {accuracies[0]:.1%} to "
        f"{accuracies[best]:.1%}."
    )
    if best == 0:
        warn("Training did not help on these labels, so the untrained model was saved.")
