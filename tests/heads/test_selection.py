"""How an example was chosen decides what it may teach. The vectors are made up."""

import numpy as np
import pytest
from world import World, accuracy, fitted, probabilities

from handful.core.arrays import sigmoid, softmax
from handful.heads.combiner import Combination, combine
from handful.heads.selection import quota_probability
from handful.heads.support import Points

LOPSIDED = np.array([600, 200, 100, 50, 50])


def joined(*parts):
    return Points(np.vstack([p.vectors for p in parts]), np.hstack([p.targets for p in parts]))


@pytest.mark.parametrize("has_pool", [False, True])
def test_a_model_that_is_given_only_its_mistakes_improves(has_pool):
    world = World(5, spread=6.0)
    examples, read, test = (world.draw(LOPSIDED * times // 20) for times in (1, 15, 60))
    before = fitted(examples, read.vectors if has_pool else None)
    is_wrong = probabilities(before, read.vectors).argmax(axis=1) != read.targets
    both, pool = joined(examples, read.select(is_wrong)), read.vectors[~is_wrong]
    chosen = ["random"] * len(examples) + ["correction"] * is_wrong.sum()
    after = fitted(both, pool if has_pool else None, selections=chosen)
    unaware = fitted(both, pool if has_pool else None)
    assert accuracy(after, test) > accuracy(before, test) + 0.02
    assert accuracy(after, test) > accuracy(unaware, test) + 0.02


@pytest.mark.parametrize("how", ["search", "quota", "bulk"])
def test_picked_examples_do_not_set_the_balance_where_random_ones_do(how):
    examples = World(3).draw([40, 8, 2])
    shares = fitted(examples, selections=[how] * 50).balance.shares
    assert shares == pytest.approx([1 / 3] * 3)
    assert fitted(examples, selections=["random"] * 50).balance.shares[0] > 0.7


def test_hand_picked_examples_of_rare_labels_do_not_make_them_common():
    world = World(4, spread=2.0)
    examples, sheet = world.draw([40, 40, 5, 5]), world.draw([1990, 1990, 12, 8])
    head = fitted(examples, sheet.vectors)
    counts = np.bincount(probabilities(head, sheet.vectors).argmax(axis=1))
    assert counts[2:] == pytest.approx([12, 8], abs=4)


@pytest.mark.parametrize(
    ("counts", "is_quota"),
    [([5, 5, 4], True), ([5, 5, 0], True), ([1, 1], True), ([12, 5, 3], False), ([20, 0], False),
     ([1, 1, 0, 0, 2, 0], False), ([12, 8], False)],
)  # fmt: skip
def test_examples_in_equal_numbers_are_told_from_random_rows(counts, is_quota):
    assert (quota_probability(np.array(counts)) > 0.5) == is_quota


def test_no_number_of_examples_is_a_cliff_for_the_balance():
    world, steps = World(3, spread=5.0), []
    for _ in range(6):
        examples, sheet = world.draw([5, 5, 10]), world.draw([200, 200, 600])
        heads = [fitted(examples.select(np.arange(20) < n), sheet.vectors) for n in range(15, 21)]
        steps.append(np.abs(np.diff([head.balance.shares for head in heads], axis=0)).max(axis=1))
    assert np.mean(steps, axis=0).max() < 0.05


@pytest.mark.parametrize("is_single", [True, False])
def test_the_combiner_finds_the_weights_that_made_the_labels(is_single):
    random = np.random.default_rng(0)
    blocks = dict(zip("abc", random.normal(size=(3, 6000, 4)), strict=True))
    logits = 2 * blocks["a"] + 0.5 * blocks["b"]
    if is_single:
        truth = np.array([random.multinomial(1, row) for row in softmax(logits)], bool)
    else:
        truth = random.random(logits.shape) < sigmoid(logits)
    weights = combine(blocks, truth, Combination(dict.fromkeys("abc", 1.0)), is_single=is_single)
    assert [*weights.weights.values()] == pytest.approx([2, 0.5, 0], abs=0.13)
