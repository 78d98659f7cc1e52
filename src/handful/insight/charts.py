"""The layout of the model report's map and confusion matrix, which the template draws."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from handful.core.arrays import Floats, unit
from handful.core.labels import Label, label_text
from handful.heads.anchors import anchors_for
from handful.heads.support import NO_POOL
from handful.insight.diagnostics import Diagnostics
from handful.insight.evaluation import Evaluation

_WIDTH, _MARGIN, _MOST_DOTS, _MOST_LABELS = 900, 30, 1500, 500
_NAME_CHARACTERS = 26
# A matrix with more rows than this cannot be read.
_MATRIX_LABELS = 20


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    label: Label
    hue: int
    text: str = ""  # an example's text, or a label's name if there is room for it
    name_at: tuple[float, float] = (0, 0)


@dataclass(frozen=True)
class Map:
    width: int
    height: int
    font: int
    examples: Sequence[Dot]
    labels: Sequence[Dot]


@dataclass(frozen=True)
class Matrix:
    labels: Sequence[Label]
    counts: Sequence[Sequence[int]]  # a row for each true label, with a last column for the rest
    whole: bool  # whether every label is shown


def map_of(diagnostics: Diagnostics) -> Map:
    """Lay out a sample of the examples, and the label vectors, in two dimensions."""
    examples, points = diagnostics.examples, diagnostics.support.examples
    shown = min(len(examples.labels), _MOST_LABELS)
    rows = np.random.default_rng(0).permutation(np.flatnonzero(points.targets < shown))[:_MOST_DOTS]
    # Whitening is fitted to these examples, so it would pull even mislabelled ones into place.
    anchors = anchors_for(diagnostics.support, NO_POOL, diagnostics.learner.settings)
    vectors = unit(np.concatenate([points.vectors[rows], anchors.means[:shown]]) - anchors.centre)
    height, font = (520, 14) if shown <= 20 else (1000, 10)
    places = _project_to_plane(vectors) * (np.array([_WIDTH, height]) - 2 * _MARGIN)
    spots = [(round(x, 1), round(y, 1)) for x, y in (places + _MARGIN).tolist()]

    def dot(spot: tuple[float, float], target: int, text: str, at: tuple[float, float]) -> Dot:
        # The golden angle keeps the hues of neighbouring numbers apart.
        return Dot(*spot, examples.labels[target], round(210 + 137.5 * target) % 360, text, at)

    dots = [
        dot(spot, examples.targets[row], examples.texts[row], spot)
        for spot, row in zip(spots, rows, strict=False)
    ]
    taken: list[tuple[float, float, float]] = []
    labels = []
    for target, spot in enumerate(spots[len(rows) :]):
        name = label_text(examples.labels[target])
        name = name if len(name) <= _NAME_CHARACTERS else name[: _NAME_CHARACTERS - 1] + "…"
        # Chinese, Japanese and Korean characters are twice as wide as others.
        half_width = 0.31 * font * sum(2 if letter > "\u2e80" else 1 for letter in name)
        name_at = _claim_room(spot, half_width, font, taken)
        labels.append(dot(spot, target, name if name_at else "", name_at or spot))
    return Map(_WIDTH, height, font, dots, labels)


def _project_to_plane(vectors: Floats) -> Floats:
    """Return each vector's place on the map [T, 2], from 0 to 1."""
    from sklearn.manifold import TSNE

    if len(vectors) < 8 or np.ptp(vectors, axis=0).max() < 1e-6:
        places = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)[0][:, :2]
    else:
        places = TSNE(perplexity=min(20, len(vectors) / 4), random_state=0).fit_transform(vectors)
    scaled: Floats = (places - places.min(axis=0)) / np.maximum(np.ptp(places, axis=0), 1e-9)
    return scaled


def _claim_room(
    spot: tuple[float, float], half_width: float, font: int, taken: list[tuple[float, float, float]]
) -> tuple[float, float] | None:
    """Find a free place for a name above or below the spot, and add it to those `taken`."""
    x = min(max(spot[0], half_width), _WIDTH - half_width)
    for y in (spot[1] - font, spot[1] + 1.6 * font):
        if all(abs(x - a) > half_width + other or abs(y - b) > font for a, b, other in taken):
            taken.append((x, y, half_width))
            return x, y
    return None


def matrix_of(figures: Evaluation) -> Matrix:
    """Return the confusion matrix. With many labels, keep those in the commonest mistakes."""
    labels = [row.label for row in figures.per_label]
    whole = len(labels) <= _MATRIX_LABELS
    if not whole:
        confused = [y for pair in figures.most_confused for y in (pair.label, pair.prediction)]
        labels = list(dict.fromkeys([*confused, *labels]))[:_MATRIX_LABELS]
    counts = Counter({(pair.label, pair.prediction): pair.count for pair in figures.most_confused})
    counts.update({(r.label, r.label): round(r.recall * r.support) for r in figures.per_label})
    totals = {row.label: row.support for row in figures.per_label}
    rows = {label: [counts[label, other] for other in labels] for label in labels}
    return Matrix(labels, [[*row, max(0, totals[y] - sum(row))] for y, row in rows.items()], whole)
