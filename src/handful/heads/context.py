"""The block that learns what a row's other columns say of its label.

Each value of a column, such as a rating of 5, gets a class balance of its own. It is estimated from
the labels of the examples, and from the probabilities that the texts alone give the other rows.
"""

from collections.abc import Sequence

import numpy as np

from handful.core.arrays import Floats, Indices, Mask, sigmoid, softmax
from handful.core.context import Context, ContextScorer, Levels, by_column
from handful.core.notices import warn
from handful.heads.combiner import Combination, combine
from handful.heads.head_input import HeadInput
from handful.heads.held_out import FOLDS

# These two were chosen on the development sheets.
_ROUNDS = 3  # the rounds of expectation-maximisation
_PRIOR_ROWS = 8.0  # each value starts with this many pseudo-rows in the whole sheet's balance
_EXAMPLE_WEIGHT = 3.0  # an example counts as this many unlabelled rows
_CERTAIN = 15.0  # the logit of an example's own label


def context_block(
    given: HeadInput,
    held_out: Indices,
    logits: Floats,
    is_representative: Mask,
    pool_logits: Floats,
) -> tuple[ContextScorer | None, Floats | float]:
    """Return the weighted context scorer, if any, and its logits for the held-out examples.

    `held_out` holds indices into `Examples.rows`, and `logits` [n, N] are the out-of-fold logits of
    those examples' texts. If `pool_logits` is empty, the scorer learns from the examples alone.
    """
    examples, is_single = given.examples, given.examples.kind.is_single
    if not (examples.contexts or given.pool_facts.contexts):
        return None, 0.0
    label_index = {label: at for at, label in enumerate(examples.labels)}
    labelled = examples.rows()
    truth = np.zeros((len(labelled), len(label_index)), bool)
    for row, (_, answer) in enumerate(labelled):
        truth[row, [label_index[label] for label in answer.labels]] = True
    contexts_by_text = [examples.contexts_of(*row) for row in labelled]
    pool_keys = given.pool.keys if len(pool_logits) else ()
    contexts_by_text += [given.pool_facts.contexts.get(key, ()) for key in pool_keys]
    owners = np.repeat(np.arange(len(contexts_by_text)), [*map(len, contexts_by_text)])
    if not (contexts := [context for rows in contexts_by_text for context in rows]):
        return None, 0.0
    text_logits = np.vstack([np.where(truth, _CERTAIN, -_CERTAIN), pool_logits])[owners]
    weights = np.where(owners < len(labelled), _EXAMPLE_WEIGHT, 1.0)
    scores = np.zeros_like(logits)
    for fold in range(min(FOLDS, len(held_out))):
        kept = ~np.isin(owners, held_out[fold::FOLDS])
        scorer = _fit_context(contexts, text_logits, weights * kept, is_single)
        first_contexts = [next(iter(contexts_by_text[row]), ()) for row in held_out[fold::FOLDS]]
        scores[fold::FOLDS] = scorer.logits(first_contexts)
    default, row_weights = Combination({"context": 1.0}, logits), is_representative.astype(float)
    fitted = combine(
        {"context": scores}, truth[held_out], default, row_weights, is_single=is_single
    )
    weight = fitted.weights["context"]
    scorer = _fit_context(contexts, text_logits, weights, is_single)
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
    for _ in range(_ROUNDS):
        for code, table in zip(codes, tables, strict=True):
            offsets = sum(each[rows] for each, rows in zip(tables, codes, strict=True))
            observed = np.tile(_PRIOR_ROWS * shares, (len(table), 1))
            expected = _PRIOR_ROWS * link(prior + table)
            np.add.at(observed, code, weights[:, None] * link(logits + offsets))
            np.add.at(expected, code, weights[:, None] * link(prior + offsets))
            totals = np.bincount(code, weights, len(table))[:, None] + _PRIOR_ROWS
            # Row 0 is for a missing or unknown value, which must add nothing.
            table[1:] += (log_odds(observed, totals) - log_odds(expected, totals))[1:]
    return ContextScorer(levels, [table.astype("f4") for table in tables])
