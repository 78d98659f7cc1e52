"""How many people's names slip past the rules for quotes and for a teacher.

A named-entity tagger judges the texts. It is wrong now and then too, and it reads only English.
"""

from collections.abc import Sequence

import numpy as np

from handful.bench.store import Figures
from handful.core.errors import require_extra
from handful.core.personal import mask_personal
from handful.insight.findings.quotes import OPENING_HANDLES, Screen

_TAGGER, _LEAST_SCORE, _CHARACTERS = "dslim/bert-base-NER", 0.9, 200


def measure_names(texts: Sequence[str], rows: int) -> Figures:
    """Look for names in about `rows` of the texts, each cut to the length of a quote."""
    require_extra("train", "This benchmark", "torch", "transformers")
    from transformers import pipeline

    screen, sample = Screen(texts), texts[:: 1 + len(texts) // rows]
    starts = [OPENING_HANDLES.sub("", " ".join(text.split()))[:_CHARACTERS] for text in sample]
    starts = sorted(filter(None, starts), key=len)
    tagger = pipeline("token-classification", _TAGGER, aggregation_strategy="first")
    names = [
        [
            each["word"]
            for each in entities
            if each["entity_group"] == "PER" and each["score"] >= _LEAST_SCORE
        ]
        for entities in tagger(starts, batch_size=16)
    ]
    has_name = np.array([bool(people) for people in names])
    is_quotable = np.array([screen.passes(start) for start in starts])
    masked = [*map(mask_personal, starts)]
    is_unmasked = [
        any(name in text for name in people) for people, text in zip(names, masked, strict=True)
    ]
    return {
        "Texts": len(starts),
        "With a name": int(has_name.sum()),
        "Of those, quotable": int((has_name & is_quotable).sum()),
        "Of those, unmasked": sum(is_unmasked),
        "Quotable, per cent": 100 * float(is_quotable.mean()),
    }
