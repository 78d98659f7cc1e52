"""The Bi-LSTM with context attention (Yang et al., 2016), in NumPy, so that it predicts anywhere.

With token states h [B, T, d]: u = tanh(W h + b), a = softmax over tokens of u·w, and v = Σ a h.
The weights have the names and the gate order of `handful.neural.encoders.bilstm`.
"""

from collections.abc import Sequence

import numpy as np

from handful.core.arrays import Floats, Mask, softmax
from handful.core.batches import States, padded
from handful.core.checkpoint import WORDS, Checkpoint, EncoderConfig
from handful.encoders.word_vectors import MAX_TOKENS, WordVectors


def new_bilstm(words: WordVectors, units: int, attention: int, seed: int) -> Checkpoint:
    """Return an untrained Bi-LSTM with `units` each way, and a context vector `attention` wide."""
    shapes: dict[str, tuple[int, ...]] = {
        "attend.weight": (attention, 2 * units),
        "attend.bias": (attention,),
        "context.weight": (1, attention),
    }
    for direction in ("l0", "l0_reverse"):
        shapes[f"lstm.weight_ih_{direction}"] = (4 * units, words.table.shape[1])
        shapes[f"lstm.weight_hh_{direction}"] = (4 * units, units)
        shapes[f"lstm.bias_ih_{direction}"] = shapes[f"lstm.bias_hh_{direction}"] = (4 * units,)
    random, bound = np.random.default_rng(seed), units**-0.5
    weights = {name: random.uniform(-bound, bound, at).astype("f4") for name, at in shapes.items()}
    name = f"bilstm over {words.name}"
    return Checkpoint(
        EncoderConfig(name, None, MAX_TOKENS, pooling="sum", pooling_stated=True),
        {"model_type": "bilstm", "handful": True, "vocab_size": len(words.table)},
        words.tokenizer,
        {WORDS: words.table, **weights},
    )


class BiLstmNetwork:
    backend, one_core = "numpy", False  # NumPy's matrix products use every core.
    batch_tokens = 8192

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._weights = checkpoint.weights

    def states(self, ids: Sequence[Sequence[int]], threads: int) -> States:
        """Return each token's state times its attention weight, so that their sum is the vector."""
        tokens, lengths = padded(ids)
        weights, is_token = self._weights, np.arange(tokens.shape[1]) < lengths[:, None]
        words = weights[WORDS][tokens]
        backward = self._run("l0_reverse", words[:, ::-1], is_token[:, ::-1])[:, ::-1]
        states = np.concatenate([self._run("l0", words, is_token), backward], axis=2)
        keys = np.tanh(states @ weights["attend.weight"].T + weights["attend.bias"])
        attention = softmax(np.where(is_token, keys @ weights["context.weight"][0], -np.inf))
        return States(list(attention[..., None] * states))

    def _run(self, direction: str, words: Floats, is_token: Mask) -> Floats:
        """Run the LSTM of one direction over word vectors [B, T, d], and return its states."""
        input_weight, state_weight, input_bias, state_bias = (
            self._weights[f"lstm.{name}_{direction}"]
            for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        inputs = np.tensordot(words, input_weight.T, 1) + input_bias + state_bias
        state: Floats = np.zeros((len(words), state_weight.shape[1]), dtype=np.float32)
        cell = state
        states = []
        for step in range(words.shape[1]):
            gates = inputs[:, step] + state @ state_weight.T
            sigmoids = 0.5 + 0.5 * np.tanh(0.5 * gates)
            input_gate, forget_gate, _, output_gate = np.split(sigmoids, 4, axis=1)
            candidate = np.tanh(np.split(gates, 4, axis=1)[2])
            # Padding leaves the cell at zero, so the backward pass starts afresh at the last token.
            cell = (forget_gate * cell + input_gate * candidate) * is_token[:, step, None]
            state = output_gate * np.tanh(cell)
            states.append(state)
        return np.stack(states, axis=1)
