"""Learning what a row's other columns say of its label.

Each value of a column, such as a rating of 5, gets a class balance of its own. It is estimated
from the labels of the examples and from the probabilities that the texts alone give the other rows.
"""

from collections.abc import Sequence

import numpy as np

from handful.core.arrays import Floats, Indices, Mask, sigmoid, softmax
from handful.core.context import Context, ContextScorer, Levels, by_column
from handful.core.notices import warn
from handful.heads.combiner import Combination, combine
from handful.heads.head_input import HeadInput
from handful.heads.held_out import FOLDS

# Chosen on the development sheets: the rounds of expectation-maximisation, and how many imagined
# rows in the whole sheet's balance each value starts with.
_ROUNDS, _IMAGINED_ROWS = 3, 8.0
_EXAMPLE_WEIGHT = 3.0  # beside an unlabelled row
_CERTAIN = 15.0  # as a logit


def context_block(
    given: HeadInput, held: Indices, logits: Floats, judges: Mask, pool_logits: Floats
) -> tuple[ContextScorer | None, Floats | float]:
    """Return the weighted scorer, if there is any context, and its logits for the `held` examples.

    Those are places in `Examples.rows`, and `logits` [n, N] are what their texts alone gave them.
    Without `pool_logits`, only the examples teach.
    """
    examples, is_single = given.examples, given.examples.kind.is_single
    if not (examples.contexts or given.pool_facts.contexts):
        return None, 0.0
    places = {label: at for at, label in enumerate(examples.labels)}
    labelled = examples.rows()
    truth = np.zeros((len(labelled), len(places)), bool)
    for row, (_, answer) in enumerate(labelled):
        truth[row, [places[label] for label in answer.labels]] = True
    rows_of_texts = [examples.contexts_of(*row) for row in labelled]
    pool = given.pool.keys if len(pool_logits) else ()
    rows_of_texts += [given.pool_facts.contexts.get(key, ()) for key in pool]
    owners = np.repeat(np.arange(len(rows_of_texts)), [*map(len, rows_of_texts)])
    if not (contexts := [context for rows in rows_of_texts for context in rows]):
        return None, 0.0
    known = np.vstack([np.where(truth, _CERTAIN, -_CERTAIN), pool_logits])[owners]
    weights = np.where(owners < len(labelled), _EXAMPLE_WEIGHT, 1.0)
    scores = np.zeros_like(logits)
    for fold in range(min(FOLDS, len(held))):
        kept = ~np.isin(owners, held[fold::FOLDS])
        scorer = _fit_context(contexts, known, weights * kept, is_single)
        firsts = [next(iter(rows_of_texts[row]), ()) for row in held[fold::FOLDS]]
        scores[fold::FOLDS] = scorer.logits(firsts)
    usual = Combination({"context": 1.0}, logits)
    fitted = combine({"context": scores}, truth[held], usual, judges * 1.0, is_single=is_single)
    weight = fitted.weights["context"]
    scorer = _fit_context(contexts, known, weights, is_single)
    if not any(scorer.levels):
        warn("No value of a context column is in three rows or more, so the model cannot use it.")
    return scorer.scaled(weight), weight * scores


def _fit_context(
    contexts: Sequence[Context], logits: Floats, weights: Floats, is_single: bool
) -> ContextScorer:
    """Fit a log-linear model of the labels on the columns, by iterative scaling.

    `logits` [T, N] say what is known of each row without its context, and `weights` [T] how many
    rows it counts for.
    """
    link, label_count = softmax if is_single else sigmoid, logits.shape[1]
    columns = by_column(contexts, max(map(len, contexts)))
    levels = [*map(Levels.of, columns)]
    codes = [each.codes(cells) for each, cells in zip(levels, columns, strict=True)]
    tables = [np.zeros((1 + len(each), label_count)) for each in levels]
    shares = (weights @ link(logits) + 0.5 / label_count) / (weights.sum() + 1)

    def log_odds(masses: Floats, totals: Floats | float) -> Floats:
        return np.log(masses if is_single else masses / (totals - masses).clip(1e-9))

    prior = log_odds(shares, 1.0)
    for code, table in [*zip(codes, tables, strict=True)] * _ROUNDS:
        offsets = sum(each[rows] for each, rows in zip(tables, codes, strict=True))
        seen = np.tile(_IMAGINED_ROWS * shares, (len(table), 1))
        expected = _IMAGINED_ROWS * link(prior + table)
        np.add.at(seen, code, weights[:, None] * link(logits + offsets))
        np.add.at(expected, code, weights[:, None] * link(prior + offsets))
        totals = np.bincount(code, weights, len(table))[:, None] + _IMAGINED_ROWS
        table[1:] += (log_odds(seen, totals) - log_odds(expected, totals))[1:]
    return ContextScorer(levels, [table.astype("f4") for table in tables])
