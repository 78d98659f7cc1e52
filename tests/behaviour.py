"""The answers of a saved model, before and after an update, through the public interface alone.

Each file in `models/behaviour` is this function's result under the release that wrote the model.
"""

import dataclasses
import warnings

from tiny import tiny_rows

from handful import Classifier, HandfulError

POOL = tiny_rows(4, seed=1)[0]
TEXTS = [*tiny_rows(1, seed=7)[0], "old new the", "zinc oar plum " * 15, ""]


def behaviour(folder):
    model = Classifier.load(folder)
    with warnings.catch_warnings(action="ignore"):
        answers = model.predict_details(TEXTS, 2, abstain=True, explain=True)
        results = {"answers": [dataclasses.asdict(answer) for answer in answers]}
        if model.method in ("cat2vec", "nce"):
            model.encoder = str(folder.with_name("v1-instant"))
        texts, labels = [POOL[0], "the old new"], ["fruit", "filler"]
        try:
            model.partial_fit(texts, labels, rename={"boat": "hull"}, unlabelled=POOL[-2:])
        except HandfulError:
            return results
        return results | {
            "labels": model.classes_.tolist(),
            "updated": model.predict_proba(TEXTS).tolist(),
        }
