"""Runs an export with ONNX Runtime and its tokenizer alone. As a script: FOLDER TEXT..."""

import json
import os
import sys
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer


def run_export(folder, texts):
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    rows = Tokenizer.from_file(str(folder / "tokenizer.json")).encode_batch(texts)
    session = onnxruntime.InferenceSession(folder / "model.onnx")
    inputs = {
        "input_ids": np.array([row.ids for row in rows]),
        "attention_mask": np.array([row.attention_mask for row in rows]),
    }
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, inputs), strict=True))


if __name__ == "__main__":
    outputs = run_export(Path(sys.argv[1]), sys.argv[2:])
    assert "handful" not in sys.modules
    print(json.dumps({name: values.tolist() for name, values in outputs.items()}))
