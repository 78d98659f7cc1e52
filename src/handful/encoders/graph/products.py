"""A layer's matrix products, in float32 or in int8.

In int8, each token has a scale of its own, and each column of a weight has one too. Stock dynamic
quantisation shares a scale over the batch, which makes a text's vector depend on its neighbours.
"""

from collections.abc import Callable

import numpy as np

from handful.core.arrays import Floats
from handful.encoders.graph.nodes import Nodes

# A function that multiplies fixed rows by a weight [out, in], to give a product [tokens, out].
Times = Callable[[Floats], str]

# Without VNNI, x86 adds pairs of products in 16 bits, which weights beyond 7 bits would overflow.
_LARGEST_WEIGHT = 63
# GELU is never below -0.17, so most of the 255 steps can go to what is above zero.
_GELU_ZERO, _GELU_LEAST_PEAK = 40, 1.0


def float_products(node: Nodes, rows: str, after_gelu: bool = False) -> Times:
    return lambda weight: node("MatMul", rows, node.constant(weight.T))


def int8_products(node: Nodes, rows: str, after_gelu: bool = False) -> Times:
    """Quantise `rows` [tokens, in] once, and return a function that multiplies them by a weight."""
    zero, least = (_GELU_ZERO, _GELU_LEAST_PEAK) if after_gelu else (128, 1e-6)
    peaks = node("ReduceMax", rows if after_gelu else node("Abs", rows), node.integers(1))
    peaks = node("Max", node("Reshape", peaks, node.integers(-1)), node.constant(least))
    steps = node("Mul", peaks, node.constant(1 / (255 - zero)))
    zeros = node.filled(node("Shape", steps), zero, np.uint8)
    quantised_rows = node("QuantizeLinear", rows, steps, zeros, axis=0)

    def times(weight: Floats) -> str:
        scales = np.maximum(np.abs(weight).max(axis=1), 1e-12) / _LARGEST_WEIGHT
        quantised_weight = node.constant(
            np.rint(weight / scales[:, None]).astype(np.int8).T, np.int8
        )
        sums = node(
            "MatMulInteger", quantised_rows, quantised_weight, node.constant(zero, np.uint8)
        )
        return node("Mul", node("DequantizeLinear", sums, steps, axis=0), node.constant(scales))

    return times


PRODUCTS = {"int8": int8_products, "float32": float_products}
