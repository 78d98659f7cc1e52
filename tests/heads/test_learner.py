import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from world import WIDTH, World, accuracy, fitted, probabilities

from handful.core.arrays import unit
from handful.core.balance import Balance
from handful.heads.support import Points

SHARES = np.array([0.6, 0.2, 0.1, 0.05, 0.05])
LOPSIDED = (1000 * SHARES).astype(int)
EQUAL = Balance("equal", [0.2] * 5)


@pytest.mark.parametrize("counts", [[150] * 6, 400 // np.arange(1, 7)], ids=["even", "lopsided"])
@pytest.mark.parametrize("off_topic", [0, 450])
def test_a_pool_that_follows_the_labels_helps(counts, off_topic):
    world = World(6)
    examples, test = world.draw(3), world.draw(counts)
    strays = unit(world.random.normal(size=(off_topic, WIDTH)) + world.random.normal(size=WIDTH))
    pool = np.concatenate([world.draw(counts).vectors, strays])
    assert accuracy(fitted(examples, pool), test) > accuracy(fitted(examples), test) + 0.05


def test_a_pool_that_misleads_is_set_aside(caplog):
    world = World(4, spread=1.5)
    examples, test = world.draw(8), world.draw(200)
    # Tight clusters between the labels draw each label vector towards a neighbour's texts.
    between = 0.55 * world.means + 0.45 * np.roll(world.means, 1, axis=0)
    pool = unit(np.repeat(between, 500, axis=0) + 0.1 * world.random.normal(size=(2000, WIDTH)))
    with caplog.at_level("INFO", "handful"):
        guarded = accuracy(fitted(examples, pool), test)
    assert "so it did without" in caplog.text
    assert guarded == accuracy(fitted(examples), test)


def test_identical_examples_give_even_and_finite_scores():
    same = unit(np.ones((4, WIDTH), "f4"))
    head = fitted(Points(same, np.array([0, 0, 1, 1])), same)
    np.testing.assert_allclose(probabilities(head, same), 0.5, atol=1e-3)


def test_the_pool_shows_the_balance_that_five_examples_a_label_hide():
    world = World(5)
    examples, sheet = world.draw(5), world.draw(LOPSIDED)
    head = fitted(examples, sheet.vectors)
    assert head.balance.shares == pytest.approx(SHARES, rel=0.4, abs=0.01)
    assert accuracy(head, sheet) > accuracy(fitted(examples, sheet.vectors, EQUAL), sheet)


@pytest.mark.parametrize("is_random", [True, False])
def test_labels_that_are_never_confused_keep_their_true_shares(is_random):
    world, counts = World(8, spread=1.0), 400 // np.arange(1, 9)
    examples, sheet = world.draw(counts // 20 if is_random else 5), world.draw(counts)
    head = fitted(examples, sheet.vectors)
    assert head.balance.shares == pytest.approx(counts / counts.sum(), abs=0.02)


def test_random_rows_show_the_balance_where_labels_are_hard_to_tell_apart():
    world = World(5, spread=6.0)
    examples, sheet = world.draw(LOPSIDED // 20), world.draw(LOPSIDED)
    head = fitted(examples, sheet.vectors)
    assert head.balance.shares == pytest.approx(SHARES, abs=0.11)
    assert head.balance.shares[3:] == pytest.approx(SHARES[3:], abs=0.045)
    assert accuracy(head, sheet) > accuracy(fitted(examples, sheet.vectors, EQUAL), sheet)


def test_rows_picked_for_their_text_do_not_pass_for_the_balance():
    world = World(5, spread=1.5)
    examples, sheet = world.draw([4, 6, 9, 14, 25]), world.draw(LOPSIDED)
    assert fitted(examples, sheet.vectors).balance.shares == pytest.approx(SHARES, abs=0.01)


def test_many_labels_in_equal_shares_lose_nothing_to_uneven_examples():
    world = World(31, spread=2.0)
    examples, sheet = world.draw(1 + world.random.poisson(1.5, 31)), world.draw(40)
    equal = fitted(examples, sheet.vectors, Balance("equal", [1 / 31] * 31))
    assert accuracy(fitted(examples, sheet.vectors), sheet) > accuracy(equal, sheet) - 0.01


def test_a_pool_of_one_text_does_not_decide_the_balance():
    world = World(3, spread=1.0)
    head = fitted(world.draw([12, 4, 2]), world.draw([0, 0, 1]).vectors)
    assert head.balance.shares[2] < 0.5


def test_a_stated_balance_is_what_the_sheet_gets():
    world = World(5, spread=6.0)
    pool = world.draw(LOPSIDED).vectors
    head = fitted(world.draw(5), pool, Balance("stated", SHARES.tolist()))
    assert probabilities(head, pool).mean(axis=0) == pytest.approx(SHARES, abs=0.01)


def test_more_examples_help_and_keep_up_with_logistic_regression():
    world, accuracies = World(5, spread=5.0), []
    sheet = world.draw(LOPSIDED)
    for part in (20, 5, 1):
        examples = world.draw(LOPSIDED // part)
        peer = LogisticRegression(C=100, max_iter=500).fit(examples.vectors, examples.targets)
        accuracies.append(accuracy(fitted(examples, sheet.vectors), sheet))
        assert accuracies[-1] >= peer.score(sheet.vectors, sheet.targets)
    assert accuracies == sorted(accuracies)
