"""Each loss against a case worked by hand."""

import math

import pytest
import torch

from handful.core.embedded import Features
from handful.neural.label_table import LabelTable
from handful.neural.objectives.cat2vec import CategoricalContrast
from handful.neural.objectives.distil import Distillation
from handful.neural.objectives.nca import nca_loss
from handful.neural.objectives.nce import NoiseContrast
from handful.neural.objectives.objective import Batch
from handful.neural.objectives.supcon import supcon_loss
from handful.neural.objectives.xent import CrossEntropy
from handful.neural.tuning import PAPER, PAPER_NCE, DistilSettings, NceSettings, TuningSettings

POINTS = torch.tensor([[1.0, 0], [1, 0], [1, 0], [0, 1]])


def objective(kind, rows, user_labels=None, **changes):
    if kind is Distillation:
        settings = DistilSettings(**{**PAPER, "score": "dot", **changes})
    else:
        settings = NceSettings(**{**PAPER, **PAPER_NCE, "score": "dot", **changes})
    table = LabelTable(len(rows), user_labels or len(rows), len(rows[0]), settings)
    table.rows.data = torch.tensor(rows, dtype=torch.float32)
    return kind(table, settings)


def loss(objective, vectors, targets):
    vectors = torch.tensor(vectors, dtype=torch.float32)
    targets = torch.tensor(targets)
    true = targets[:, None] == torch.arange(len(objective.table.rows))
    return objective(Batch(vectors, targets, torch.arange(len(targets)), true))


def near(value):
    return pytest.approx(value, abs=1e-5)


def test_cross_entropy_matches_a_worked_case():
    assert loss(objective(CrossEntropy, [[2], [0], [0]]), [[1]], [0]).item() == near(0.239545)


def test_distillation_matches_a_worked_case():
    student = objective(Distillation, [[0], [0]])
    student.teacher = lambda rows: torch.tensor([[4.0, 0]])
    assert loss(student, [[1]], [0]).item() == near(1.234126)


def test_supcon_and_nca_match_a_worked_case():
    targets = torch.tensor([0, 0, 0, 1])
    assert supcon_loss(POINTS, targets, 1).item() == near(0.861995)
    assert nca_loss(POINTS, targets, 1).item() == near(0.065476)


@pytest.mark.parametrize("between", [supcon_loss, nca_loss])
@pytest.mark.parametrize("targets", [[0, 1, 2, 3], [0]])
def test_a_batch_without_pairs_gives_a_zero_with_a_gradient(between, targets):
    points = POINTS[: len(targets)].clone().requires_grad_()
    between(points, torch.tensor(targets), 1).backward()
    assert not points.grad.any()


def test_far_points_do_not_underflow():
    points = (1000 * POINTS).requires_grad_()
    nca_loss(points, torch.tensor([0, 1, 1, 0]), 1).backward()
    assert points.grad.isfinite().all()


def test_noise_contrast_matches_worked_cases():
    both = objective(NoiseContrast, [[2], [0], [-1]], negatives=2, sample_negatives=False)
    assert loss(both, [[1]], [0]).item() == near(1.133337)
    five = objective(NoiseContrast, [[0]] * 3, negatives=5)
    assert loss(five, [[1]], [0]).item() == near(6 * math.log(2))


@pytest.mark.parametrize("hardness", [0, 1])
def test_drawn_negatives_average_to_the_expectation_and_never_include_the_true_label(hardness):
    torch.manual_seed(0)
    rows, batch = [[9], [0], [-1], [1]], ([[1]] * 4000, [0] * 4000)
    drawn = loss(objective(NoiseContrast, rows, hardness=hardness), *batch)
    exact = loss(objective(NoiseContrast, rows, hardness=hardness, sample_negatives=False), *batch)
    assert drawn.item() == pytest.approx(exact.item(), rel=0.02)


@pytest.mark.parametrize(
    ("kind", "target", "moved"),
    [
        (CategoricalContrast, 0, [0, 1]),
        (CategoricalContrast, 3, [2, 3, 4]),
        (NoiseContrast, 0, [0, 1, 2, 3, 4]),
    ],
)
def test_only_the_categorical_loss_keeps_to_a_texts_own_group(kind, target, moved):
    torch.manual_seed(0)
    contrast = objective(kind, [[0.1]] * 5, user_labels=2)
    loss(contrast, [[1]] * 20, [target] * 20).backward()
    assert contrast.table.rows.grad[:, 0].nonzero()[:, 0].tolist() == moved


@pytest.mark.parametrize("score", ["dot", "linear", "distance", "cosine"])
def test_the_saved_scorer_gives_the_probabilities_of_the_training_score(score):
    torch.manual_seed(0)
    table = LabelTable(5, 3, 4, TuningSettings(score=score))
    table.rows.data, table.bias.data = torch.randn(5, 4), torch.randn(table.bias.shape)
    vectors = torch.nn.functional.normalize(torch.randn(6, 4))
    saved = table.scorer().logits(Features(vectors.numpy()))
    torch.testing.assert_close(torch.tensor(saved).softmax(1), table(vectors)[:, :3].softmax(1))
