"""Scoring a sheet's rows for a count. No audited row is scored by a model that learned from it."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from math import ceil
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from handful.core.answers import TONES, Answer, each_label, map_labels
from handful.core.arrays import Floats, Indices, Mask, Texts
from handful.core.audit import FEWEST_AUDITED, Audit
from handful.core.context import Context, select
from handful.core.dataset import Dataset
from handful.core.embedded import Embed, embed_uncached, text_key
from handful.core.errors import HandfulError, counted, listed
from handful.core.examples import TrainingData
from handful.core.labels import Label
from handful.core.machine import numpy_threads
from handful.core.model import Model, Predictor, Scores
from handful.core.notices import cache_with_warnings, collect_warnings, suppress_notices, warn
from handful.core.preparation import Preparation
from handful.core.progress import track
from handful.core.spelling import as_known
from handful.insight.counting.evidence import Evidence
from handful.insight.counting.scored import Scored, Scorer
from handful.insight.counting.tones import by_tone
from handful.insight.counting.unfinished import drop_biased_strata
from handful.insight.teacher_checks import check_teacher
from handful.learning.fit import FitPlan, fit_planned
from handful.learning.non_answers import note_set_aside
from handful.learning.predict import scores_and_vectors
from handful.learning.update import Change, update_model

_FOLDS = 5

# It fits the model again without the examples that have these texts.
Refit = Callable[[Collection[str]], Predictor]


class _Part(NamedTuple):
    """The scores that one model gives some of the rows."""

    model: Predictor
    rows: Indices
    probabilities: Floats  # [n, N], in the order of that model's labels
    tones: Floats | None  # [n, N, 4]


class RowScorer:
    """A model that can also score its own examples as if it had not learned them.

    It caches its last scores for the next count. `held_out` maps examples' keys to their
    out-of-fold probabilities, if those are known already.
    """

    def __init__(
        self,
        model: Predictor,
        refit: Refit,
        embed: Embed = embed_uncached,
        held_out: Mapping[bytes, Floats] | None = None,
    ) -> None:
        self.model = model
        self._learned = {*model.last.examples.texts, *model.last.examples.untagged}
        self._embed = embed
        score = partial(_score_texts, model, refit, embed, held_out or {})
        self._scores = lru_cache(2)(lambda *rows: cache_with_warnings(partial(score, *rows)))

    def scores(
        self, texts: Sequence[str], contexts: Sequence[Context], unlearned: Mask
    ) -> tuple[list[_Part], Floats, Texts]:
        """Return the rows' scores in parts, their vectors, and each label's best passages.

        The rows that `unlearned` marks are scored as if they had no label.
        """
        places = (at for at in np.flatnonzero(unlearned).tolist() if texts[at] in self._learned)
        parts, vectors, passages = self._scores(tuple(texts), tuple(contexts), tuple(places))()
        return parts, vectors, passages

    def vectors(self, texts: Sequence[str]) -> Floats:
        return self.model.last.vectors(texts, self._embed)

    def score_texts(self, texts: Sequence[str]) -> Scores:
        return self.model.scores(texts, self._embed)


def score_rows(scorer: RowScorer, dataset: Dataset, repeats: Collection[int] = ()) -> Scored:
    """Score a dataset for counting. The `repeats` are left out, as further rows of one answer."""
    model, audit = scorer.model, dataset.audit
    texts, answers = dataset.texts, dataset.checked_answers
    answerable = model.last.answers(texts, dataset.contexts)
    rows = [row for row, y in enumerate(answers) if (answerable[row] or y) and row not in repeats]
    row_texts = [texts[row] for row in rows]
    spelled = cache(partial(as_known, known=model.labels))
    given = [map_labels(spelled, answers[row]) for row in rows]
    labels = [*dict.fromkeys([*model.labels, *(y for each in given for y in each_label(each))])]
    labelled = np.array([answer is not None for answer in given], bool)
    strata = np.array(audit.strata_of(len(texts)), int)[rows]
    with collect_warnings() as cautions:
        if lacking := labels[len(model.labels) :]:
            warn(f"Rows have labels that the model lacks, and so cannot find: {listed(lacking)}.")
        frames, sample, waiting = _find_frames(audit, strata, rows, labelled)
    frames *= answerable[rows]  # The rows that say nothing are in no sample's frame.
    if not rows:
        raise HandfulError("Every row is empty or says nothing, so there is nothing to count.")

    unlearned = (frames > 0) & _is_sole_example(dataset, rows)
    parts, vectors, passages = scorer.scores(row_texts, select(dataset.contexts, rows), unlearned)
    scores, chosen, confidences, tones = _merge_parts(parts, labels)
    is_taught = np.array([dataset.answers[row] is not None for row in rows], bool)
    evidence = Evidence(
        scores,
        chosen,
        confidences,
        _truth(given, labels),
        labelled,
        sample,
        drop_biased_strata(frames, sample, labelled, confidences),
        model.last.examples.kind,
        vectors,
        seen=np.isin(rows, [*audit.seen]),
        confirmed=int((is_taught & ~labelled).sum()),
        hidden=np.isin(rows, [*dataset.hidden]),
    )

    blank = sorted({*range(len(texts))} - {*rows, *repeats})
    set_aside = Counter(filter(str.strip, map(texts.__getitem__, blank)))
    note_set_aside(set_aside)
    examples = model.last.examples
    hints = {text: examples.answer_of(at, text) for text, at in examples.hints.items()}
    hints |= dataset.hints
    teacher = None
    if hints:
        teacher = check_teacher([*map(hints.get, row_texts)], given, evidence.blind.tolist())
    columns = model.last.preparation.context_columns
    passages = _with_marks(passages, row_texts, given, labels)

    @cache
    def without_context(column: str) -> Scored:
        at = columns.index(column)
        contexts = [(*row[:at], "", *row[at + 1 :]) if row else row for row in dataset.contexts]
        with suppress_notices():
            return score_rows(scorer, replace(dataset, contexts=contexts), repeats)

    scored = Scored(
        evidence, labels, rows, row_texts, passages, blank, waiting, teacher, columns, set_aside
    )
    access = Scorer(_describe(model.last), scorer.vectors, scorer.score_texts, without_context)
    unsampled = int(((strata == 0) & ~labelled).sum())
    scored = replace(scored, unsampled=unsampled, model=access, cautions=tuple(cautions))
    return replace(scored, by_tone=by_tone(scored, tones, given)) if tones.size else scored


def _truth(answers: Sequence[Answer | None], labels: Sequence[Label]) -> Mask:
    """Return a mask [T, N] of the labels that people gave each row."""
    column_of = {label: at for at, label in enumerate(labels)}
    truth = np.zeros((len(answers), len(labels)), bool)
    for at, answer in enumerate(answers):
        truth[at, [column_of[label] for label in each_label(answer)]] = True
    return truth


def _is_sole_example(dataset: Dataset, rows: Sequence[int]) -> Mask:
    """Mark the rows whose text and answer no other labelled row shares.

    Only such a row needs holding out, since the model would know a shared text without it.
    """
    times = Counter[tuple[str, Answer | None]]((row.text, row.answer) for row in dataset.labelled)
    return np.array([times[dataset.texts[row], dataset.answers[row]] == 1 for row in rows], bool)


def _merge_parts(
    parts: Sequence[_Part], labels: Sequence[Label]
) -> tuple[Floats, Mask, Floats, Floats]:
    """Return each row's probabilities, chosen labels, confidence and tones.

    The first part has every row, and each later one replaces its own rows.
    """
    column_of = {label: at for at, label in enumerate(labels)}
    shape = len(parts[0].rows), len(labels)
    scores, chosen, confidences = np.zeros(shape, "f4"), np.zeros(shape, bool), np.zeros(shape[0])
    tone_count = len(TONES) if parts[0].model.last.head.tones else 0
    tones = np.full((*shape, tone_count), 1 / len(TONES), "f4")
    for part in parts:
        rule = part.model.last.head.rule
        cells = np.ix_(part.rows, np.array([column_of[label] for label in part.model.labels]))
        scores[part.rows], chosen[part.rows] = 0, False
        scores[cells], chosen[cells] = part.probabilities, rule.chosen(part.probabilities)
        confidences[part.rows] = rule.confidences(part.probabilities)
        tones[cells] = 0 if part.tones is None else part.tones
    return scores, chosen, confidences, tones


def _describe(model: Model) -> str:
    """Describe the model for a report's section on its methods.

    An encoder's folder is given by its name alone, since a path would say where the user keeps
    files.
    """
    config, recipe = model.encoder.checkpoint.config, model.recipe
    if config.revision:
        encoder = f"{config.name}, revision {config.revision[:7]}"
    else:
        encoder = PurePath(config.name).name
    if second := model.encoder.checkpoint.second:
        encoder += f", with {PurePath(second.config.name).name} for other languages"
    examples = len({*model.examples.texts, *model.examples.untagged})
    return (
        f"method {recipe.method}, encoder {encoder}, seed "
        f"{recipe.seed}, fitted on the labels' names, {counted(examples, 'example')} and "
        f"{counted(len(model.pool), 'distinct unlabelled text')}"
    )


def _with_marks(
    passages: Texts, texts: Sequence[str], given: Sequence[Answer | None], labels: Sequence[Label]
) -> Texts:
    """Return each label's passage [T, N]: a person's mark, else the model's, else the text."""
    whole = np.array(texts, object)[:, None].repeat(len(labels) - passages.shape[1], axis=1)
    passages = np.hstack([passages, whole])
    for at, answer in enumerate(given):
        if not (answer and answer.given_details):
            continue
        for label, mark in answer.passages.items():
            if mark.casefold() in texts[at].casefold():
                passages[at, labels.index(label)] = mark
    return passages


def _find_frames(
    audit: Audit, strata: Indices, rows: Sequence[int], labelled: Mask
) -> tuple[Indices, Mask, int]:
    """Return each row's sampling frame, the sample, and how many rows wait for an answer.

    A row's frame is its stratum if the audit's answers represent it, and is otherwise 0.
    """
    before, again, drawn = (
        np.isin(rows, places) for places in (audit.before, audit.again, audit.sample)
    )
    if cleared := int((before & ~labelled & ~again).sum()):
        warn(
            f"{counted(cleared, 'row')} lost a label since the audit began, and had no chance to "
            "be drawn. The intervals assume that they are like the rest."
        )
    is_covered = np.isin(strata, strata[drawn & labelled]) & ~np.isin(strata, strata[again])
    if again.any():
        warn(
            f"{counted(int(again.sum()), 'row')} of the audit must be answered again, since the "
            "labels have changed or the predictions were in view. Until then, their part of the "
            "rows has no intervals."
        )
    if audit.sample and (later := int(((strata == 0) & ~labelled).sum())):
        warn(
            f"{counted(later, 'row')} came after the audit, which cannot speak for them. They have "
            "no intervals until they have a sample of their own."
        )
    if is_covered.any():
        _warn_of_small_audit(
            int((drawn & is_covered & labelled).sum()), int((drawn & is_covered).sum())
        )
    frames = strata * (is_covered & ~(before & labelled))
    return frames, drawn | np.isin(rows, audit.seen), int(((drawn & ~labelled) | again).sum())


def refit_from_data(
    plan: FitPlan, data: TrainingData, preparation: Preparation, embed: Embed = embed_uncached
) -> tuple[Model, Refit]:
    """Fit the model that `classify` would, and return it with a way to refit on fewer examples."""
    model = fit_planned(plan, data, preparation, embed)
    if not plan.recipe.tuned:
        plan = replace(plan, start=model.encoder.checkpoint, encoder=model.encoder)

    def refit(texts: Collection[str]) -> Model:
        return fit_planned(plan, data.without(texts), preparation, model.reusing(embed))

    return model, refit


def refit_from_model(
    model: Predictor, device: str = "auto", embed: Embed = embed_uncached
) -> Refit:
    """Return a way to refit a saved model on fewer examples."""
    if model.last.examples.withheld:
        warn("The model holds no examples, so it cannot be checked for audited rows among them.")

    def refit(texts: Collection[str]) -> Model:
        first = model.first
        if first.encoder.checkpoint.is_compressed:
            raise HandfulError(
                "The model learned from labelled rows of this audit, and is compressed, so it "
                "cannot forget them. Count with the model that it was made from."
            )
        fewer = replace(first, examples=TrainingData(first.examples).without(texts).examples)
        return update_model(fewer, Change(), device, None, embed)

    return refit


def _score_texts(
    model: Predictor,
    refit: Refit,
    embed: Embed,
    held_out: Mapping[bytes, Floats],
    texts: Sequence[str],
    contexts: Sequence[Context],
    unlearned: Sequence[int],
) -> tuple[list[_Part], Floats, Texts]:
    """Score every text, and then the `unlearned` ones again, as `RowScorer.scores` describes."""
    with numpy_threads(1):
        scores, vectors = scores_and_vectors(model, texts, model.last.reusing(embed), contexts)
    parts = [_Part(model, np.arange(len(texts)), scores.probabilities, scores.tones)]
    known = {at: held_out[key] for at in unlearned if (key := text_key(texts[at])) in held_out}
    if known:
        parts.append(_Part(model, np.array([*known]), np.array([*known.values()]), None))
    others = [at for at in unlearned if at not in known]
    parts += _score_unlearned(model, refit, texts, contexts, others, embed)
    return parts, vectors, scores.passages


def _score_unlearned(
    model: Predictor,
    refit: Refit,
    texts: Sequence[str],
    contexts: Sequence[Context],
    places: Sequence[int],
    embed: Embed,
) -> Iterator[_Part]:
    """Score rows that the model has learned, as if it had not.

    The fit has usually held them out already. The rest are scored in folds, by further fits.
    """
    if ready := _out_of_fold_scores(model, [texts[at] for at in places]):
        rows = [at for at in places if texts[at] in ready]
        probabilities, tones = zip(*(ready[texts[at]] for at in rows), strict=True)
        row_tones = np.array(tones) if model.last.head.tones else None
        yield _Part(model, np.array(rows), np.array(probabilities), row_tones)
    remaining = sorted({texts[at] for at in places} - ready.keys(), key=text_key)
    fold_count = min(
        len(remaining), ceil(_FOLDS * len(remaining) / max(1, len(remaining) + len(ready)))
    )
    with track("Scoring the audit", fold_count) as advance:
        for fold in ({*remaining[start::fold_count]} for start in range(fold_count)):
            rows = [at for at in places if texts[at] in fold]
            with suppress_notices():  # The first fit has given these notices already.
                scorer = refit(fold)
                scores = scorer.scores(
                    [texts[at] for at in rows], scorer.last.reusing(embed), select(contexts, rows)
                )
            yield _Part(scorer, np.array(rows), scores.probabilities, scores.tones)
            advance(1)


def _out_of_fold_scores(
    model: Predictor, texts: Sequence[str]
) -> dict[str, tuple[Floats, Floats | None]]:
    """Map examples' texts to the probabilities and tones that the fit gave them out of fold.

    It is empty for a model that answers in another way than its cross-validation did.
    """
    if not isinstance(model, Model) or model.thresholds:
        return {}
    if model.recipe.tuned or model.preparation.window:
        return {}
    keys, held_out = map(text_key, model.preparation.first_pieces(texts)), model.head.held_out
    rows = zip(texts, keys, model.allowed(texts), strict=True)
    ready = {text: key for text, key, allowed in rows if key in held_out and allowed.all()}
    tones = model.head.held_out_tones() if ready and model.head.held_out_tones else {}
    return {text: (held_out[key], tones.get(key)) for text, key in ready.items()}


def _warn_of_small_audit(audited: int, drawn: int) -> None:
    if 0 < audited < drawn:
        warn(
            f"The audit is half-filled: {audited:,} of its {drawn:,} rows have a label. Label "
            "the rest, the hard ones too."
        )
    elif 0 < audited < FEWEST_AUDITED:
        warn(f"An audit of {counted(audited, 'row')} says little. Extend it to 100 rows or more.")
