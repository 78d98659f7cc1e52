"""Labels such as "No answer", which only texts that say nothing have. They are no topic, so the
head is fitted without them, and gives them to no other text."""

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

_NEVER = -30.0  # a logit, and far below any cosine
# For each array of a scorer that has a part for each label, the axis of the labels.
_LABEL_AXES = {
    "cosine": {"label_vectors": 0},
    "linear": {"weights": 0},
    "ridge": {"weights": 1, "gram_weights": 1},
}


def topics_of(given: HeadInput) -> list[int]:
    """The places of the labels that are not silent."""
    examples, every = given.examples, range(len(given.examples.labels))
    rows = zip(examples.texts, examples.targets, strict=True)
    said = {target for text, target in rows if given.overrules.kind_of(text) in (None, "refusal")}
    taught = {*examples.targets}
    silent_names = {at for at, name in worded_names(examples).items() if kind_of(name) == "filler"}
    said |= {*every} - taught - silent_names
    topics = [at for at in every if at in said or at == given.other]
    return topics if len(topics) > 1 and examples.kind.is_single else [*every]


def with_topics_only(given: HeadInput) -> HeadInput:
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
    """Without the other labels and their examples."""
    if len(kept) == len(examples.labels):
        return examples
    place = {old: new for new, old in enumerate(kept)}
    rows = [at for at, target in enumerate(examples.targets) if target in place]
    return replace(
        examples,
        labels=tuple(examples.labels[at] for at in kept),
        texts=tuple(examples.texts[at] for at in rows),
        targets=tuple(place[examples.targets[at]] for at in rows),
        hints={text: (place[at],) for text, (at,) in examples.hints.items() if at in place},
    )


def with_every_label(head: Head, given: HeadInput) -> Head:
    """Put the silent labels back into a head that was fitted on the topics of `given`."""
    topics, count = topics_of(given), len(given.examples.labels)
    if len(topics) == count:
        return head
    assert head.balance is not None
    shares = _spread(np.array(head.balance.shares), topics, count, 0).tolist()
    scope = replace(head.scope, scorer=_widen(head.scope.scorer, topics, count), other=given.other)
    balance = given.balance or Balance("learned", shares)
    held_out = {key: _spread(answer, topics, count, 0) for key, answer in head.held_out.items()}
    scorer = _widen(head.scorer, topics, count)
    blocks = {name: _widen(block, topics, count, 0) for name, block in head.blocks.items()}
    if context := head.context:
        context = replace(context, tables=[_spread(t, topics, count, 1) for t in context.tables])
    head = replace(head, scorer=scorer, scope=scope, balance=balance, held_out=held_out)
    return replace(head, blocks=blocks, context=context)


def _widen(scorer: Any, topics: Sequence[int], count: int, silent_bias: float = _NEVER) -> Any:
    if scorer.kind == "knowledge":  # a ratio of 1 says nothing
        return replace(scorer, ratios=_spread(scorer.ratios - 1, topics, count, 1) + 1)
    axes = _LABEL_AXES[scorer.kind].items()
    arrays = {name: _spread(getattr(scorer, name), topics, count, axis) for name, axis in axes}
    bias = np.full(count, silent_bias, "f4")
    bias[topics] = scorer.bias
    return replace(scorer, **arrays, bias=bias)


def _spread(array: Any, topics: Sequence[int], count: int, axis: int) -> Any:
    """With zeros for the silent labels."""
    silent = np.setdiff1d(np.arange(count), topics)
    return np.insert(array, silent - np.arange(len(silent)), 0, axis)
