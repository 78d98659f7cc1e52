"""The handling of silent labels, such as "No answer", which only texts that say nothing have.

They are no topic, so the head is fitted without them, and gives them to no other text.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from handful.core.balance import Balance
from handful.core.examples import Examples
from handful.core.model import Head
from handful.core.non_answer_labels import worded_names
from handful.core.non_answers import kind_of
from handful.heads.head_input import HeadInput

_NEVER = -30.0  # a silent label's bias, which is far below any other logit or cosine
# For each kind of scorer, the arrays that have a part for each label, with the labels' axis.
_LABEL_AXES = {
    "cosine": {"label_vectors": 0},
    "linear": {"weights": 0},
    "ridge": {"weights": 1, "gram_weights": 1},
}


def topics_of(given: HeadInput) -> list[int]:
    """Return the indices of the labels that are not silent.

    All labels are kept if a row can have several, or if fewer than two would be left.
    """
    examples, all_labels = given.examples, range(len(given.examples.labels))
    rows = zip(examples.texts, examples.targets, strict=True)
    with_content = {y for text, y in rows if given.overrules.kind_of(text) in (None, "refusal")}
    # A label without examples is judged by its name.
    silent_names = {at for at, name in worded_names(examples).items() if kind_of(name) == "filler"}
    with_content |= {*all_labels} - {*examples.targets} - silent_names
    topics = [at for at in all_labels if at in with_content or at == given.other]
    return topics if len(topics) > 1 and examples.kind.is_single else [*all_labels]


def with_topics_only(given: HeadInput) -> HeadInput:
    """Return the input without its silent labels."""
    examples, topics = given.examples, topics_of(given)
    if len(topics) == len(examples.labels):
        return given
    balance = given.balance
    if balance:
        shares = np.array(balance.shares)[topics]
        balance = replace(balance, shares=(shares / shares.sum()).tolist())
    other = None if given.other is None else topics.index(given.other)
    return replace(given, examples=select_labels(examples, topics), other=other, balance=balance)


def select_labels(examples: Examples, kept: Sequence[int]) -> Examples:
    """Return the examples of the labels whose indices are `kept`, with those labels renumbered."""
    if len(kept) == len(examples.labels):
        return examples
    new_index = {old: new for new, old in enumerate(kept)}
    rows = [at for at, target in enumerate(examples.targets) if target in new_index]
    return replace(
        examples,
        labels=tuple(examples.labels[at] for at in kept),
        texts=tuple(examples.texts[at] for at in rows),
        targets=tuple(new_index[examples.targets[at]] for at in rows),
        hints={text: (new_index[at],) for text, (at,) in examples.hints.items() if at in new_index},
    )


def with_every_label(head: Head, given: HeadInput) -> Head:
    """Put the silent labels back into a head that was fitted on the topics of `given`."""
    topics, count = topics_of(given), len(given.examples.labels)
    if len(topics) == count:
        return head
    assert head.balance is not None
    shares = _insert_zeros(np.array(head.balance.shares), topics, count, 0).tolist()
    scope = replace(
        head.scope, scorer=_with_silent_labels(head.scope.scorer, topics, count), other=given.other
    )
    balance = given.balance or Balance("learned", shares)
    held_out = {
        key: _insert_zeros(answer, topics, count, 0) for key, answer in head.held_out.items()
    }
    scorer = _with_silent_labels(head.scorer, topics, count)
    blocks = {
        name: _with_silent_labels(block, topics, count, 0) for name, block in head.blocks.items()
    }
    if context := head.context:
        context = replace(
            context, tables=[_insert_zeros(t, topics, count, 1) for t in context.tables]
        )
    head = replace(head, scorer=scorer, scope=scope, balance=balance, held_out=held_out)
    return replace(head, blocks=blocks, context=context)


def _with_silent_labels(
    scorer: Any, topics: Sequence[int], count: int, silent_bias: float = _NEVER
) -> Any:
    """Widen a scorer of the `topics` to all `count` labels."""
    if scorer.kind == "knowledge":  # A ratio of 1 adds nothing to a logit.
        return replace(scorer, ratios=_insert_zeros(scorer.ratios - 1, topics, count, 1) + 1)
    axes = _LABEL_AXES[scorer.kind].items()
    arrays = {
        name: _insert_zeros(getattr(scorer, name), topics, count, axis) for name, axis in axes
    }
    bias = np.full(count, silent_bias, "f4")
    bias[topics] = scorer.bias
    return replace(scorer, **arrays, bias=bias)


def _insert_zeros(array: Any, topics: Sequence[int], count: int, axis: int) -> Any:
    """Insert zeros for the silent labels along the labels' axis."""
    silent = np.setdiff1d(np.arange(count), topics)
    return np.insert(array, silent - np.arange(len(silent)), 0, axis)
