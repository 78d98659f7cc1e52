"""Filling in a sheet. Only a person's labels teach, and each of them stays in the sheet."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from handful.core.embedded import Embed, embed_uncached, reusing
from handful.core.errors import counted, option, quoted
from handful.core.examples import TrainingData
from handful.core.labels import Answer, each_label
from handful.core.model import Model
from handful.core.notices import warn
from handful.core.predictions import Prediction, PredictOptions
from handful.core.preparation import Preparation
from handful.core.spelling import as_known, spelling_key
from handful.encoders.markers import with_markers_for
from handful.encoders.opening import encoder_for_fit
from handful.tables.answers import has_given_rows
from handful.tables.reader import Extras, Reader
from handful.tables.sheet import Sheet
from handful.workflow.estimates import drop_unreliable_estimate
from handful.workflow.fit import fit_planned, plan_fit
from handful.workflow.options import FitOptions
from handful.workflow.predict import predictions


@dataclass(frozen=True)
class Question:
    """One column of labels, or several that are pooled."""

    name: str
    sheet: Sheet  # to be filled in; its labels are those that are given
    data: TrainingData
    elsewhere: Sequence[str]  # the files that have examples which the sheet does not hold
    is_own: bool  # whether the labels in the sheet's own column are all learned


def questions_of(
    reader: Reader, sheet: Sheet, others: Sequence[Sheet], extras: Extras, teaches: bool
) -> list[Question]:
    """`others` hold further examples. Unless the sheet `teaches`, its own labels are not learned.

    Each question's table holds the labels that were copied for the questions before it.
    """
    names = [[name] for name in dict.fromkeys(reader.label_columns)]
    questions = []
    for own in names if names and not reader.multi_label else [reader.label_columns]:
        questions.append(
            _question(replace(reader, label_columns=own), sheet, others, extras, teaches)
        )
        sheet = Sheet(questions[-1].sheet.table, sheet.text_columns)
    return questions


def classified(
    questions: Sequence[Question],
    options: FitOptions,
    preparation: Preparation,
    answering: PredictOptions,
    embed: Embed = embed_uncached,
) -> Iterator[tuple[Model, list[Prediction]]]:
    """For each question, its model and an answer for every row."""
    labels = [question.data.examples.labels for question in questions]
    has_other = [as_known(options.other or "", own) in own for own in labels]
    plans = [
        plan_fit(
            question.data, options if has or not any(has_other) else replace(options, other=None)
        )
        for question, has in zip(questions, has_other, strict=True)
    ]
    if len(plans) > 1 and not plans[0].recipe.tuned:
        texts = questions[0].sheet.texts
        start = with_markers_for(texts, plans[0].start)
        encoder = encoder_for_fit(start, options.precision, options.device, embed)
        texts = [
            *texts,
            *(t for q in questions for t in (*q.data.examples.texts, *q.data.unlabelled)),
        ]
        pieces = [
            piece for text in dict.fromkeys(texts) if text for piece in preparation.pieces(text)
        ]
        embed = reusing(encoder, embed(encoder, pieces), embed)
        plans = [replace(plan, start=start, encoder=encoder) for plan in plans]
    for question, plan in zip(questions, plans, strict=True):
        model = fit_planned(plan, question.data, preparation, embed)
        found = filled_in(question.sheet, model, answering, embed)
        if not model.pool and answering == replace(answering, abstain=False, min_confidence=0.0):
            confidences = np.array([p.confidence for p in found if p.source == "model"])
            model = drop_unreliable_estimate(model, confidences)
        yield model, found


def _question(
    reader: Reader, sheet: Sheet, others: Sequence[Sheet], extras: Extras, teaches: bool
) -> Question:
    optional = extras.name_labels
    labelled = [reader.with_labels(other, optional) for other in others]
    known = {text: answer for other in labelled[::-1] for text, answer in other.answers.items()}
    teaches = teaches or has_given_rows(sheet.table)
    if teaches or not known.keys().isdisjoint(sheet.texts):
        sheet = reader.with_labels(sheet, optional or bool(labelled))
    is_own = teaches or not sheet.answers
    differing = [t for t, y in sheet.answers.items() if _keys(known.get(t, y)) != _keys(y)]
    if teaches and differing:
        warn(
            f"{sheet.table.name} has another label for {counted(len(differing), 'text')}, such as "
            f"{quoted(differing[0])}. Its own label holds; change it there."
        )
    for other in labelled:
        sheet = sheet.with_labels_of(other)
    if optional and teaches:  # so that there is a place for corrections
        sheet = sheet.with_label_columns(reader.label_columns or ["label"])
    if teaches:
        data = reader.training_data([sheet, *labelled], extras)
    else:
        data = reader.training_data(labelled, extras, sheet.texts)
        sheet = replace(sheet, labels=[*map(known.get, sheet.texts)])
    held = sheet.answers.keys()
    elsewhere = [other.table.name for other in labelled if not other.answers.keys() <= held]
    columns = [name for each in (sheet, *labelled) for name in each.label_columns]
    return Question(next(iter(columns), "label"), sheet, data, elsewhere, is_own)


def _keys(answer: Answer) -> set[str]:
    return set(map(spelling_key, each_label(answer)))


def filled_in(
    sheet: Sheet, model: Model, answering: PredictOptions, embed: Embed
) -> list[Prediction]:
    texts = [text for text, label in zip(sheet.texts, sheet.labels, strict=True) if label is None]
    if not texts and sheet.table.size:
        warn(
            "Every row has a label already. If one means no label, name it with "
            f"{option('ignore_label')}."
        )
    found = iter(list(predictions(model, texts, len(texts), answering, model.reusing(embed))))
    spelled_as_known = cache(partial(as_known, known=model.labels))

    def given(answer: Answer) -> Prediction:
        labels = [*map(spelled_as_known, each_label(answer))]
        return Prediction(labels if isinstance(answer, tuple) else labels[0], 1.0, "given")

    return [next(found) if answer is None else given(answer) for answer in sheet.labels]
