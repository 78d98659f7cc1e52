"""How near an encoder comes to the fastest that this machine multiplies matrices."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from timeit import repeat

import numpy as np

from handful.bench.contenders import Fitted
from handful.core.machine import usable_cores
from handful.core.tokenizer import TextTokenizer
from handful.encoders.graph.nodes import Nodes
from handful.encoders.graph.runtime import cpu_session

_SIDE, _PRODUCTS, _TRIES = 768, 20, 5


def share_of_peak(fitted: object, texts: Sequence[str], seconds: float) -> float | None:
    """Only the products with weights count as work, and only a transformer of ours has a share."""
    if not isinstance(fitted, Fitted):
        return None
    checkpoint = fitted.model.first.encoder.checkpoint
    if checkpoint.kind != "transformer":
        return None
    weights = sum(
        w.size for name, w in checkpoint.weights.items() if w.ndim == 2 and "layer" in name
    )
    tokens = sum(map(len, TextTokenizer(checkpoint)(list(set(texts))).ids))
    return float(2 * weights * tokens / seconds / _peak(checkpoint.config.precision))


def _peak(precision: str) -> float:
    """Operations a second, with a square product on each core."""
    operator, rows, columns, sums = (
        ("MatMulInteger", np.uint8, np.int8, np.int32)
        if precision == "int8"
        else ("MatMul", np.float32, np.float32, np.float32)
    )
    node, shape, cores = Nodes(), (_SIDE, _SIDE), usable_cores()
    product = node(operator, "rows", node.constant(np.ones(shape), columns))
    session = cpu_session(node.serialised({"rows": (rows, shape)}, {product: (sums, shape)}, True))
    inputs = [{"rows": np.ones(shape, rows)}] * (cores * _PRODUCTS)
    with ThreadPoolExecutor(cores) as workers:

        def run() -> None:
            list(workers.map(lambda given: len(session.run(None, given)), inputs))

        return 2 * _SIDE**3 * len(inputs) / min(repeat(run, number=1, repeat=_TRIES))
