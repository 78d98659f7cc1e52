"""Attention, the one step in which a token sees the rest of its text."""

from handful.encoders.architectures.bert import Attend, Transformer
from handful.encoders.graph.nodes import Nodes

# The scores of longer texts would fill the memory, so the runtime's own operator takes them in
# blocks. It rounds differently from the standard ones, which saved models and exports rely on.
_LONGEST_WHOLE = 512


def padded_attention(node: Nodes, network: Transformer, length: str, *padding: str) -> Attend:
    """For texts of `length` [1] tokens. `padding` [B, 1, 1, T] is added to the scores."""
    width = network.words.shape[1]
    heads = node.integers(network.heads, width // network.heads)
    split = node("Concat", node.integers(-1), length, heads, axis=0)
    biases = [*network.distance_bias(length), *padding]

    def by_head(values: str, *order: int) -> str:
        return node("Transpose", node("Reshape", values, split), perm=order)

    def attend(queries: str, keys: str, values: str) -> str:
        scores = node("MatMul", by_head(queries, 0, 2, 1, 3), by_head(keys, 0, 2, 3, 1))
        for bias in biases:
            scores = node("Add", scores, bias)
        found = node("MatMul", node("Softmax", scores), by_head(values, 0, 2, 1, 3))
        return node(
            "Reshape", node("Transpose", found, perm=[0, 2, 1, 3]), node.integers(-1, width)
        )

    return attend


def packed_attention(node: Nodes, network: Transformer, groups: str) -> Attend:
    """For texts that lie end to end, with no padding. `groups` [G, 3] has a row for each run of
    texts of one length: its first token, the token after its last, and that length."""
    turns = node("Squeeze", node("Shape", groups, end=1))
    within = padded_attention if network.max_tokens <= _LONGEST_WHOLE else _blocked_attention

    def attend(*rows: str) -> str:
        def of_group(turn: str) -> str:
            group = node("Gather", groups, turn)
            start, end, length = (node("Gather", group, node.integers(at)) for at in range(3))
            return within(node, network, length)(*(node("Slice", r, start, end) for r in rows))

        return node.joined_loop(turns, of_group)

    return attend


def _blocked_attention(node: Nodes, network: Transformer, length: str) -> Attend:
    width = network.words.shape[1]
    shape = node("Concat", node.integers(-1), length, node.integers(width), axis=0)
    biases = [name for bias in network.distance_bias(length) for name in ("", "", bias)]

    def attend(*rows: str) -> str:
        parts = [*(node("Reshape", each, shape) for each in rows), *biases]
        found = node("com.microsoft.MultiHeadAttention", *parts, num_heads=network.heads, scale=1.0)
        return node("Reshape", found, node.integers(-1, width))

    return attend
