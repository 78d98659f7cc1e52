"""A whole model as one ONNX graph, from token ids to probabilities.

Each step mirrors the NumPy code that it names, and a test holds the two together.
"""

from collections.abc import Sequence

import numpy as np

from handful.core.arrays import Floats
from handful.core.checkpoint import BRIDGE_BIAS, BRIDGE_WEIGHTS, WORDS, Checkpoint
from handful.core.decisions import Scorer, SeveralLabels
from handful.core.grams import GramCounter
from handful.core.model import Model
from handful.core.tokenizer import TextTokenizer
from handful.encoders.architectures.families import transformer_of
from handful.encoders.architectures.static import WEIGHT
from handful.encoders.graph.attention import UNSEEN, padded_attention
from handful.encoders.graph.nodes import Nodes
from handful.heads.cosine import CosineScorer
from handful.heads.distance import DistanceScorer
from handful.heads.knowledge import KnowledgeScorer
from handful.heads.linear import LinearScorer
from handful.heads.passages import PassageScorer
from handful.heads.regression import RidgeScorer

SCORERS = (CosineScorer, LinearScorer, DistanceScorer)
_IDS, _MASK = "input_ids", "attention_mask"


def exported_checkpoint(model: Model) -> Checkpoint:
    """Return the encoder to export. A graph has one tokenizer, so of two it is the multilingual."""
    return model.encoder.checkpoint.second or model.encoder.checkpoint


def model_graph(model: Model) -> bytes:
    """Return the serialised ONNX graph of a whole model."""
    node, checkpoint, count = Nodes(), exported_checkpoint(model), len(model.labels)
    head, scope, mask = model.head, model.head.scope, node.cast(_MASK, np.float32)
    if checkpoint.is_compressed:
        vectors = scope_vectors = _static_vectors(node, checkpoint, mask)
    else:
        views: Sequence[str] = _views(node, checkpoint, mask)
        if model.encoder.checkpoint.second:
            views = _carry_over(node, checkpoint, views[0])
        vectors = _mixed(node, views, head.mix)
        scope_vectors = _mixed(node, views, scope.mix) if scope.mix else vectors
    logits = _logits(node, head.scorer, vectors)
    for block in head.blocks.values():
        if isinstance(block, RidgeScorer):
            added = _regression(node, block, checkpoint, vectors, mask)
        elif isinstance(block, KnowledgeScorer):
            added = _knowledge(node, block, views)
        else:
            added = _logits(node, block, vectors)
        logits = node("Add", logits, added)
    if isinstance(head.passages, PassageScorer):
        logits = node("Add", logits, _one_passage(node, head.passages, _mixed(node, views, ())))
    logits = node("Mul", logits, node.constant(model.scale))
    nearness = node("ReduceMax", _logits(node, scope.scorer, scope_vectors), node.integers(1))
    margin = node("Sub", nearness, node.constant(scope.threshold))
    probabilities = node("Softmax" if head.rule.kind.is_single else "Sigmoid", logits)
    if scope.other is not None:
        inside = node("Sigmoid", node("Mul", margin, node.constant(scope.sharpness)))
        other = node.constant(np.arange(count) == scope.other)
        probabilities = node("Add", other, node("Mul", inside, node("Sub", probabilities, other)))
    node("Identity", probabilities, name="probabilities")
    flat = node("Squeeze", margin, node.integers(1))
    node("GreaterOrEqual", flat, node.constant(0), name="in_scope")
    outputs: dict[str, tuple[type, list[str | int]]] = {
        "probabilities": (np.float32, ["batch", count]),
        "in_scope": (np.bool_, ["batch"]),
    }
    if isinstance(head.rule, SeveralLabels):
        node("GreaterOrEqual", probabilities, node.constant(head.rule.threshold), name="applies")
        outputs["applies"] = (np.bool_, ["batch", count])
    inputs = dict.fromkeys((_IDS, _MASK), (np.int64, ["batch", "tokens"]))
    return node.serialised(inputs, outputs, whole=True)


def _static_vectors(node: Nodes, checkpoint: Checkpoint, mask: str) -> str:
    """Write the nodes of `StaticEncoder.embed`."""
    rows, squares = checkpoint.weights[WORDS], checkpoint.weights[WEIGHT][:, None] ** 2
    total, size = _sum_of_rows(node, rows, mask), _sum_of_rows(node, squares, mask)
    return node("Div", total, node("Sqrt", size))


def _views(node: Nodes, checkpoint: Checkpoint, mask: str) -> tuple[str, str, str]:
    """Write the transformer, and the nodes of `views_of`."""
    network, config = transformer_of(checkpoint, node), checkpoint.config
    length = node("Shape", _IDS, start=1)
    positions = node("Slice", node.constant(network.positions), node.integers(0), length)
    embedded = node("Add", node("Gather", node.constant(network.words), _IDS), positions)
    padding = node("Mul", node("Sub", node.constant(1), mask), node.constant(UNSEEN))
    unseen, shape = node("Unsqueeze", padding, node.integers(1, 2)), node("Shape", embedded)
    attend = padded_attention(node, length, unseen)
    rows = node("Reshape", embedded, node.integers(-1, network.words.shape[1]))
    last, inner = (node("Reshape", states, shape) for states in network.states(rows, attend))
    lengths = node("ReduceSum", _MASK, node.integers(1))
    last_position = node("Sub", lengths, node.integers(1))

    def state_at(place: int) -> str:
        return node(
            "GatherND", last, node("Min", last_position, node.integers(place)), batch_dims=1
        )

    opening = TextTokenizer(checkpoint).opening
    skipped = opening if config.skips_prefix and config.prefix else 0
    after_prefix = node.constant(np.arange(config.max_tokens) >= skipped)
    pool_mask = node("Mul", mask, node("Slice", after_prefix, node.integers(0), length))
    match config.pooling:
        case "cls":
            pooled = state_at(skipped)
        case "lasttoken":
            pooled = state_at(config.max_tokens)
        case "max":
            penalty = node("Mul", node("Sub", node.constant(1), pool_mask), node.constant(UNSEEN))
            masked = node("Add", last, node("Unsqueeze", penalty, node.integers(2)))
            pooled = node("ReduceMax", masked, node.integers(1), keepdims=0)
        case _:
            pooled = node(
                "Div", _sum(node, last, pool_mask), node("ReduceSum", pool_mask, node.integers(1))
            )
    for activation, weight, bias in checkpoint.dense_layers():
        pooled = node(activation, _affine(node, pooled, weight.T, bias))
    pooled = _unit(node, pooled) if config.normalise else pooled
    if config.width:
        pooled = node("Slice", pooled, *map(node.integers, (0, config.width, 1)))
    return pooled, _sum(node, inner, mask), state_at(opening)


def _carry_over(node: Nodes, second: Checkpoint, vectors: str) -> list[str]:
    """Write the nodes of `BridgedEncoder._carry_over`."""
    biases, vectors = second.weights[BRIDGE_BIAS], _unit(node, vectors)
    parts = zip(np.hsplit(second.weights[BRIDGE_WEIGHTS], len(biases)), biases, strict=True)
    return [_unit(node, _affine(node, vectors, weights, bias)) for weights, bias in parts]


def _mixed(node: Nodes, views: Sequence[str], mix: Sequence[float]) -> str:
    """Write the nodes of `Embedded.features`."""
    if not mix:
        return views[0]
    weighted = zip(views, mix, strict=True)
    parts = [node("Mul", _unit(node, view), node.constant(weight)) for view, weight in weighted]
    return _unit(node, node("Sum", *parts))


def _logits(node: Nodes, scorer: Scorer, vectors: str) -> str:
    """Write the nodes of `logits`, for any of the `SCORERS`."""
    if isinstance(scorer, DistanceScorer):
        differences = node("Unsqueeze", vectors, node.integers(1))
        differences = node("Sub", differences, node.constant(scorer.label_vectors))
        distances = node("ReduceL2", differences, node.integers(2), keepdims=0)
        return node("Mul", distances, node.constant(-scorer.scale))
    assert isinstance(scorer, CosineScorer | LinearScorer)
    if isinstance(scorer, CosineScorer):
        centred = node("Sub", _unit(node, vectors), node.constant(scorer.centre))
        vectors = _unit(node, node("MatMul", centred, node.constant(scorer.projection)))
    elif scorer.centre is not None:
        vectors = _unit(node, node("Sub", vectors, node.constant(scorer.centre)))
    weights = scorer.label_vectors if isinstance(scorer, CosineScorer) else scorer.weights
    logits = node("MatMul", vectors, node.constant(weights.T))
    return logits if scorer.bias is None else node("Add", logits, node.constant(scorer.bias))


def _regression(
    node: Nodes, scorer: RidgeScorer, checkpoint: Checkpoint, vectors: str, mask: str
) -> str:
    """Write the nodes of `RidgeScorer.logits`, with the n-grams' weights summed for each token."""
    grams = GramCounter(checkpoint).of_tokens()
    total = _sum_of_rows(node, grams @ scorer.gram_weights, mask)
    size = _sum_of_rows(node, grams @ scorer.rarity[:, None] ** 2, mask)
    spelling = node("Div", total, node("Max", node("Sqrt", size), node.constant(1e-6)))
    meaning = node("MatMul", _unit(node, vectors), node.constant(scorer.weights))
    return node("Sum", meaning, spelling, node.constant(scorer.bias))


def _knowledge(node: Nodes, scorer: KnowledgeScorer, views: Sequence[str]) -> str:
    """Write the nodes of `KnowledgeScorer.logits`."""
    inputs = node("Concat", *(_unit(node, view) for view in views[:2]), axis=1)
    odds = node("Exp", _affine(node, inputs, scorer.weights, scorer.bias))
    totals = node("MatMul", odds, node.constant(scorer.heads.T @ scorer.heads))
    concepts = node("Div", odds, totals)
    ratios = (node.constant(head[:, None] * scorer.ratios) for head in scorer.heads)
    by_head = [node("Log", node("MatMul", concepts, each)) for each in ratios]
    return node("Mul", node("Sum", *by_head), node.constant(scorer.scale))


def _one_passage(node: Nodes, scorer: PassageScorer, vectors: str) -> str:
    """Write the nodes of `PassageScorer.logits`, for texts of one passage."""
    cosines = CosineScorer(scorer.centre, scorer.projection, scorer.label_vectors)
    centred = _unit(node, node("Sub", _unit(node, vectors), node.constant(scorer.centre)))
    learned = node("MatMul", centred, node.constant(scorer.weights))
    scores = node("Sum", _logits(node, cosines, vectors), learned, node.constant(scorer.bias))
    return node("Mul", scores, node.constant(scorer.weight))


def _affine(node: Nodes, vectors: str, weights: Floats, bias: Floats) -> str:
    return node("Add", node("MatMul", vectors, node.constant(weights)), node.constant(bias))


def _sum_of_rows(node: Nodes, table: Floats, mask: str) -> str:
    """Look up each token's row in a table, and sum the rows of each text."""
    return _sum(node, node("Gather", node.constant(table), _IDS), mask)


def _sum(node: Nodes, states: str, mask: str) -> str:
    """Sum the states [B, T, d] of the tokens that the mask [B, T] keeps."""
    masked = node("Mul", states, node("Unsqueeze", mask, node.integers(2)))
    return node("ReduceSum", masked, node.integers(1), keepdims=0)


def _unit(node: Nodes, vectors: str) -> str:
    sizes = node("ReduceL2", vectors, node.integers(1))
    return node("Div", vectors, node("Max", sizes, node.constant(1e-12)))
