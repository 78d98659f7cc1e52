"""The head on made-up vectors, where the truth is known."""

import numpy as np
import pytest
from world import WIDTH, World

from handful.core.arrays import softmax
from handful.heads.anchors import name_trust
from handful.heads.held_out import HeldOut, folds_of, hold_out, rows_of
from handful.heads.prototypes import solve_head
from handful.heads.settings import HeadSettings
from handful.heads.support import Points, Support

NOTHING = Points(np.zeros((0, WIDTH), "f4"), np.zeros(0, int))


def test_a_direction_that_varies_within_labels_is_played_down():
    world = World(2, spread=0.5)
    examples = world.draw(20)
    noisy = examples.vectors.copy()
    noisy[:, 0] += world.random.normal(size=len(noisy))
    support = Support(2, Points(noisy, examples.targets), NOTHING, NOTHING)
    lengths = np.linalg.norm(solve_head(support, noisy[:0], HeadSettings()).projection, axis=1)
    assert lengths[0] < 0.5 * np.median(lengths)


def test_names_are_trusted_as_far_as_they_agree_with_the_examples():
    random = np.random.default_rng(0)
    positions, noise = random.normal(size=(2, 20, 384))
    targets, counts = np.arange(20), np.full(20, 5)
    assert name_trust(Points(positions + 2 * noise, targets), positions, counts) == 1
    assert name_trust(Points(noise, targets), positions, counts) < 0.1


def test_each_example_is_held_out_once_unless_it_is_alone():
    targets, times = np.repeat([2, 0, 1], [7, 1, 2]), np.zeros(10)

    def score(fold):
        assert set(targets[~fold]) == {0, 1, 2}
        times[fold] += 1
        return np.zeros((fold.sum(), 3))

    assert np.bincount(hold_out(targets, 3, score).targets).tolist() == [0, 2, 7]
    assert times.tolist() == [1] * 7 + [0, 1, 1]
    assert len(hold_out(targets, 3, score, most=4).targets) == 4


def test_the_only_examples_of_named_labels_are_held_out_in_different_folds():
    folds = folds_of(np.arange(10), 10, lone=np.arange(10) > 0)
    assert (sorted(rows_of(folds)), max(map(sum, folds))) == ([*range(1, 10)], 2)


@pytest.mark.parametrize("scale", [3, 25])
def test_the_scale_that_made_the_labels_is_found(scale):
    random = np.random.default_rng(0)
    cosines = 0.15 * random.normal(size=(2000, 5))
    targets = np.array(
        [random.choice(5, p=probabilities) for probabilities in softmax(scale * cosines)]
    )
    assert HeldOut(cosines, targets, np.arange(2000)).best_scale(10) == pytest.approx(
        scale, rel=0.15
    )
