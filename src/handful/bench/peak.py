"""An encoder's speed, as a share of the machine's peak speed at multiplying matrices."""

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
# Each of these is an ONNX operator, with the types of its two inputs and of its output.
_INT8_PRODUCT = ("MatMulInteger", np.uint8, np.int8, np.int32)
_FLOAT_PRODUCT = ("MatMul", np.float32, np.float32, np.float32)


def share_of_peak(fitted: object, texts: Sequence[str], seconds: float) -> float | None:
    """Return the share of the peak at which the texts were encoded, or None for a peer.

    Only the products with the layers' weights count as work, so only a transformer has a share.
    """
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
    """Measure the operations a second, while every core multiplies square matrices."""
    operator, rows, columns, sums = _INT8_PRODUCT if precision == "int8" else _FLOAT_PRODUCT
    node, shape, cores = Nodes(), (_SIDE, _SIDE), usable_cores()
    product = node(operator, "rows", node.constant(np.ones(shape), columns))
    session = cpu_session(node.serialised({"rows": (rows, shape)}, {product: (sums, shape)}, True))
    inputs = [{"rows": np.ones(shape, rows)}] * (cores * _PRODUCTS)
    with ThreadPoolExecutor(cores) as workers:

        def run() -> None:
            list(workers.map(lambda given: len(session.run(None, given)), inputs))

        return 2 * _SIDE**3 * len(inputs) / min(repeat(run, number=1, repeat=_TRIES))
