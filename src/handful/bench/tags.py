"""F1 on data with several labels a row, beside one-against-the-rest logistic regression."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from handful.bench.contenders import identity_of
from handful.bench.store import Figures, Store, code_digest, digest
from handful.bench.tables import grouped, markdown, mean_and_spread
from handful.bench.tasks import Tagged, tagged_rows
from handful.core.answers import Answer, AnswerKind
from handful.core.dataset import Dataset
from handful.core.decisions import SeveralLabels
from handful.core.embedded import Embed
from handful.core.labels import ordered
from handful.insight.evaluation import measure_multi_label
from handful.learning.checkpoints import frozen_encoder
from handful.learning.fit import fit_model
from handful.learning.options import FitOptions
from handful.learning.predict import probabilities
from handful.tables.reader import Reader


@dataclass(frozen=True)
class Outcome:
    method: str
    draw: int
    macro_f1: float
    micro_f1: float


def run_tags(
    folder: Path, fittings: Sequence[FitOptions], shots: int, draws: int, store: Store
) -> Iterator[Outcome]:
    training, test = (_read(folder / f"{split}.jsonl") for split in ("train", "test"))
    for unseeded in fittings:
        for draw in range(draws):
            fitting = replace(unseeded, seed=draw)
            examples = _draw_examples(training, shots, draw)
            peer = [fitting.encoder, code_digest("bench/tags")]
            identity = peer if fitting.method == "logistic" else [identity_of(fitting), *peer]
            key = {"identity": identity, "seed": draw, "data": digest([examples, test])}
            title = f"{folder.name}: {fitting.method}, draw {draw}"
            measure = partial(_measure, fitting, examples, test, store.vectors)
            yield Outcome(fitting.method, draw, **store.result(title, key, measure))


def tags_table(outcomes: Sequence[Outcome]) -> str:
    rows = []
    for method, draws in grouped(outcomes, lambda o: o.method).items():
        macro, micro = [o.macro_f1 for o in draws], [o.micro_f1 for o in draws]
        rows.append([method, mean_and_spread(macro), mean_and_spread(micro)])
    return markdown(["Method", "Macro F1", "Micro F1"], rows)


def _read(path: Path) -> list[Tagged]:
    sheet = Reader(kind=AnswerKind.SEVERAL).labelled(path)
    return tagged_rows(sheet.texts, sheet.labels)


def _draw_examples(rows: Sequence[Tagged], shots: int, seed: int) -> list[Tagged]:
    """Draw `shots` rows for each label. A row keeps all its labels, so common ones get more."""
    random = np.random.default_rng(seed)
    chosen: set[int] = set()
    for label in ordered(label for _, row_labels in rows for label in row_labels):
        places = [at for at, (_, row_labels) in enumerate(rows) if label in row_labels]
        chosen.update(random.permutation(places)[:shots].tolist())
    return [rows[at] for at in sorted(chosen)]


def _measure(
    fitting: FitOptions, examples: Sequence[Tagged], test: Sequence[Tagged], embed: Embed
) -> Figures:
    texts, tags = zip(*examples, strict=True)
    test_texts, truth = zip(*test, strict=True)
    if fitting.method == "logistic":
        from sklearn.linear_model import LogisticRegression

        encoder = frozen_encoder(fitting)
        labels = ordered(label for row_labels in tags for label in row_labels)
        example_vectors = embed(encoder, texts).features().vectors
        test_vectors = embed(encoder, test_texts).features().vectors
        columns = [
            LogisticRegression(class_weight="balanced")
            .fit(example_vectors, [label in row_labels for row_labels in tags])
            .predict_proba(test_vectors)[:, 1]
            for label in labels
        ]
        figures = measure_multi_label(np.column_stack(columns), SeveralLabels(0.5), labels, truth)
    else:
        data = Dataset.of(texts, map(Answer.of, tags), kind=AnswerKind.SEVERAL)
        model = fit_model(data, fitting, None, embed)
        rule = model.head.rule
        assert isinstance(rule, SeveralLabels)
        figures = measure_multi_label(
            probabilities(model, test_texts, embed), rule, model.labels, truth
        )
    return {"macro_f1": figures.macro_f1, "micro_f1": figures.micro_f1}
