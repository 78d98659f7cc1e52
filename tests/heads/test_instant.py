"""The head on made-up vectors, where the truth is known."""

import numpy as np
import pytest

from handful.core.arrays import softmax, unit
from handful.core.gathering import gather
from handful.heads.anchors import name_trust
from handful.heads.held_out import HeldOut, hold_out
from handful.heads.instant import calibrate, solve_head
from handful.heads.settings import HeadSettings
from handful.heads.support import Points, Support, support_of
from handful.workflow.checkpoints import frozen_encoder
from handful.workflow.options import FitOptions

WIDTH = 96
NOTHING = Points(np.zeros((0, WIDTH), "f4"), np.zeros(0, int))


class World:
    def __init__(self, labels, spread=3.0):
        self.random = np.random.default_rng(0)
        self.labels, self.spread = labels, spread
        self.means = self.random.normal(size=(labels, WIDTH)) + 2 * self.random.normal(size=WIDTH)

    def draw(self, counts):
        targets = np.repeat(np.arange(self.labels), counts)
        noise = self.spread * self.random.normal(size=(len(targets), WIDTH))
        return Points(unit(self.means[targets] + noise).astype("f4"), targets)

    def support(self, shots):
        return Support(self.labels, self.draw(shots), NOTHING, NOTHING)


def fitted(support, pool, for_pool=False):
    return calibrate(support, pool, HeadSettings(), for_pool).solve(support, pool, HeadSettings())


def accuracy(support, pool, test):
    scores = fitted(support, pool).scores(test.vectors)
    return np.mean(scores.argmax(axis=1) == test.targets)


@pytest.mark.parametrize("counts", [[150] * 6, 400 // np.arange(1, 7)], ids=["even", "lopsided"])
@pytest.mark.parametrize("off_topic", [0, 450])
def test_a_pool_that_follows_the_labels_helps(counts, off_topic):
    world = World(6)
    support, test = world.support(3), world.draw(counts)
    strays = unit(world.random.normal(size=(off_topic, WIDTH)) + world.random.normal(size=WIDTH))
    pool = np.concatenate([world.draw(counts).vectors, strays.astype("f4")])
    assert accuracy(support, pool, test) > accuracy(support, NOTHING.vectors, test) + 0.05


def test_a_pool_that_misleads_is_set_aside(caplog):
    world = World(4, spread=1.5)
    support, test = world.support(8), world.draw(200)
    # Tight clusters between the labels draw each label vector towards a neighbour's texts.
    between = 0.55 * world.means + 0.45 * np.roll(world.means, 1, axis=0)
    pool = unit(np.repeat(between, 500, axis=0) + 0.1 * world.random.normal(size=(2000, WIDTH)))
    with caplog.at_level("INFO", "handful"):
        guarded = accuracy(support, pool.astype("f4"), test)
    assert "were not used" in caplog.text
    assert guarded == accuracy(support, NOTHING.vectors, test)


def test_a_direction_that_varies_within_labels_is_played_down():
    world = World(2, spread=0.5)
    support = world.support(20)
    noisy = support.examples.vectors.copy()
    noisy[:, 0] += world.random.normal(size=len(noisy))
    support = Support(2, Points(noisy, support.examples.targets), NOTHING, NOTHING)
    lengths = np.linalg.norm(solve_head(support, noisy[:0], HeadSettings()).projection, axis=1)
    assert lengths[0] < 0.5 * np.median(lengths)


def test_names_are_trusted_as_far_as_they_agree_with_the_examples():
    random = np.random.default_rng(0)
    places, noise = random.normal(size=(2, 20, 384))
    targets, counts = np.arange(20), np.full(20, 5)
    assert name_trust(Points(places + 2 * noise, targets), places, counts) == 1
    assert name_trust(Points(noise, targets), places, counts) < 0.1


def test_identical_examples_give_even_and_finite_scores():
    same = unit(np.ones((4, WIDTH), "f4"))
    support = Support(2, Points(same, np.array([0, 0, 1, 1])), NOTHING, NOTHING)
    probabilities = softmax(fitted(support, same).scores(same))
    np.testing.assert_allclose(probabilities, 0.5, atol=1e-3)


def test_each_example_is_held_out_once_unless_it_is_alone():
    targets, times = np.repeat([2, 0, 1], [7, 1, 2]), np.zeros(10)

    def score(held):
        assert set(targets[~held]) == {0, 1, 2}
        times[held] += 1
        return np.zeros((held.sum(), 3))

    assert np.bincount(hold_out(targets, 3, score).targets).tolist() == [0, 2, 7]
    assert times.tolist() == [1] * 7 + [0, 1, 1]
    assert len(hold_out(targets, 3, score, most=4).targets) == 4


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


def test_confidence_on_the_pool_itself_allows_for_its_pull(tickets, other_tickets):
    encoder = frozen_encoder(FitOptions())
    examples = gather(*tickets).examples
    support = support_of(examples, encoder.embed(examples.all_texts()))
    pool, truth = (
        encoder.embed(other_tickets[0]).vectors(),
        np.unique(other_tickets[1], return_inverse=True)[1],
    )
    plain, allowing = (softmax(fitted(support, pool, own).scores(pool)) for own in (False, True))
    accuracy = np.mean(allowing.argmax(axis=1) == truth)
    assert abs(allowing.max(axis=1).mean() - accuracy) < plain.max(axis=1).mean() - accuracy
