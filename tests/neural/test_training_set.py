import numpy as np

from handful.neural.training_set import TrainingSet, plan_batches, random_crop
from handful.neural.tuning import PAPER, TuningSettings

RANDOM = np.random.default_rng(0)
# Two labels of five examples, and a hundred background labels of five.
TRAINING_SET = TrainingSet([""] * 510, np.repeat(np.arange(102), 5), user_label_count=2)


def test_the_paper_sees_every_row_once_an_epoch():
    batches = plan_batches(TRAINING_SET, TuningSettings(**PAPER), RANDOM)
    assert np.bincount(np.concatenate(batches)).tolist() == [10] * 510


def test_by_default_background_adds_rows_but_no_steps():
    batches = plan_batches(TRAINING_SET, TuningSettings(), RANDOM)
    assert len(batches) == 30
    assert all((rows < 10).sum() == 10 and len(rows) > 10 for rows in batches)


def test_grouped_batches_give_nearly_every_row_a_partner():
    batches = plan_batches(TRAINING_SET, TuningSettings(**PAPER, group_size=4), RANDOM)
    alone = sum((np.bincount(TRAINING_SET.targets[rows]) == 1).sum() for rows in batches)
    assert alone < 0.03 * 5100


def test_a_crop_is_a_run_of_tokens_between_the_markers():
    crops = {tuple(random_crop(list(range(6)), 2, RANDOM)) for _ in range(50)}
    assert crops == {(0, 1, 2, 5), (0, 2, 3, 5), (0, 3, 4, 5)}
    assert random_crop([7], 2, RANDOM) == [7]
