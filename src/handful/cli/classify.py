"""`handful classify`"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument

from handful.cli import options, shared
from handful.cli.results import deliver, require_apart
from handful.cli.saving import say_estimate
from handful.core.embedded import Embed
from handful.core.model import Model
from handful.core.notices import warn
from handful.core.predictions import Prediction, PredictOptions
from handful.tables.sheet import Sheet
from handful.workflow.fit import fit_planned, plan_fit
from handful.workflow.predict import predictions


def classify(
    examples: options.ExamplesFile,
    texts: Annotated[
        Path | None,
        Argument(metavar="[TEXTS]", help="The texts to label. Without it, the rest of EXAMPLES."),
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
) -> None:
    """Learn from the labelled rows, and label the others."""
    aside = filter(None, (examples, *extras))
    require_apart(to.path, *(p for p in aside if p.resolve() != (texts or examples).resolve()))
    reader = replace(reader, multi_label=multi_label)
    taught = reader.labelled(examples, optional=extras.descriptions is not None)
    asked = reader.texts(texts, taught.text_columns) if texts else taught
    to.check(asked.table)
    data = reader.training_data(taught, extras, asked.texts if texts else ())
    preparation = replace(preparation, text_columns=taught.text_columns)
    model = fit_planned(plan_fit(data, fitting), data, preparation, embed, for_pool=True)
    deliver(asked, _filled_in(asked, model, answering, embed), model.labels, answering, to)
    say_estimate(model)


def _filled_in(
    sheet: Sheet, model: Model, answering: PredictOptions, embed: Embed
) -> Iterator[Prediction]:
    labels = sheet.labels or [None] * sheet.table.size
    texts = [text for text, label in zip(sheet.texts, labels, strict=True) if label is None]
    if not texts and sheet.table.size:
        warn("Every row has a label already. If one means no label, name it with --ignore-label.")
    answers = iter(list(predictions(model, texts, len(texts), answering, model.reusing(embed))))
    for label in labels:
        own = list(label) if isinstance(label, tuple) else label
        yield next(answers) if own is None else Prediction(own, 1.0, "given")
