"""Attention, the one step in which a token sees the rest of its text."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from handful.encoders.graph.nodes import Nodes

UNSEEN = -1e9  # Adding this to an attention score hides the key.
# The scores of a long text would fill the memory, so its queries are taken a block at a time.
_LONGEST_WHOLE, _BLOCK = 512, 256


@dataclass(frozen=True)
class Attention:
    """The shape of a layer's attention, and how it takes positions into account."""

    heads: int
    head_width: int
    # Given queries or keys [B, T, heads, head width] and T, this applies rotary positions to them.
    rotated: Callable[[str, str], str] | None = None
    # Given how far each key lies ahead of each query, this returns what is added to their score.
    bias: Callable[[str], str] | None = None


# A function that writes attention within each text, given queries, keys and values [tokens, d].
Attend = Callable[[Attention, str, str, str], str]


def padded_attention(node: Nodes, length: str, padding: str = "", blocks: bool = False) -> Attend:
    """Return attention for texts of `length` [1] tokens each.

    `padding` [B, 1, 1, T] is added to the scores. With `blocks`, queries are taken a block at a
    time.
    """

    def attend(attention: Attention, *rows: str) -> str:
        heads = node.integers(attention.heads, attention.head_width)
        head_shape = node("Concat", node.integers(-1), length, heads, axis=0)
        queries, keys, values = (node("Reshape", each, head_shape) for each in rows)
        if attention.rotated:
            queries, keys = (attention.rotated(each, length) for each in (queries, keys))
        queries, values = (node("Transpose", each, perm=[0, 2, 1, 3]) for each in (queries, values))
        keys = node("Transpose", keys, perm=[0, 2, 3, 1])

        def attend_with(some_queries: str, *span: str) -> str:
            scores = node("MatMul", some_queries, keys)
            if attention.bias:
                zero, one = (node.constant(number, np.int64) for number in (0, 1))
                places = node("Range", zero, node("Squeeze", length), one)
                query_places = node("Slice", places, *span) if span else places
                offsets = node("Sub", places, node("Unsqueeze", query_places, node.integers(1)))
                scores = node("Add", scores, attention.bias(offsets))
            scores = node("Add", scores, padding) if padding else scores
            return node("MatMul", node("Softmax", scores), values)

        def attend_block(turn: str) -> str:
            start = node("Mul", turn, node.integers(_BLOCK))
            span = start, node("Add", start, node.integers(_BLOCK))
            return attend_with(node("Slice", queries, *span, node.integers(2)), *span)

        if blocks:
            rounded_up = node("Add", length, node.integers(_BLOCK - 1))
            turns = node("Div", rounded_up, node.integers(_BLOCK))
            attended = node.joined_loop(node("Squeeze", turns), attend_block, axis=2)
        else:
            attended = attend_with(queries)
        shape = node.integers(-1, attention.heads * attention.head_width)
        return node("Reshape", node("Transpose", attended, perm=[0, 2, 1, 3]), shape)

    return attend


def packed_attention(node: Nodes, groups: str, max_tokens: int) -> Attend:
    """Return attention for texts that lie end to end, with no padding.

    `groups` [G, 3] has a row for each run of texts of one length: its first token, the token after
    its last, and that length.
    """
    turns = node("Squeeze", node("Shape", groups, end=1))

    def attend(attention: Attention, *rows: str) -> str:
        def attend_group(turn: str) -> str:
            group = node("Gather", groups, turn)
            start, end, length = (node("Gather", group, node.integers(at)) for at in range(3))
            within = padded_attention(node, length, blocks=max_tokens > _LONGEST_WHOLE)
            return within(attention, *(node("Slice", each, start, end) for each in rows))

        return node.joined_loop(turns, attend_group)

    return attend
