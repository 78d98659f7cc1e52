import pytest
import torch
from torch import nn
from torch.testing import assert_close

from handful.neural.episodic.distinct import Distinct
from handful.neural.episodic.extractor import DifferenceExtractor
from handful.neural.episodic.mutual_information import AuthorsEstimator, GaussianEstimator
from handful.neural.episodic.settings import EpisodeSettings


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def distinct(**changes):
    return Distinct(16, EpisodeSettings(**{"identity_start": False, "mi": 1.0, **changes}))


def test_the_codes_form_is_a_transformer_layer():
    with torch.device("meta"):
        assert sum(p.numel() for p in DifferenceExtractor(768).parameters()) == 7_087_872
    ours = DifferenceExtractor(16).eval()
    layer = nn.TransformerEncoderLayer(16, 8, 64, activation="gelu", batch_first=True).eval()
    layer.self_attn, layer.linear1, layer.linear2 = ours.attention, ours.widen, ours.narrow
    labels, queries = torch.randn(5, 16), torch.randn(3, 1, 16)
    expected = layer(torch.cat([labels.expand(3, -1, -1), queries], dim=1))
    assert_close(torch.cat(ours(labels, queries), dim=1), expected)


@pytest.mark.parametrize("residual", [True, False])
def test_shared_attention_equals_the_plain_way_and_has_its_symmetries(residual):
    extractor = DifferenceExtractor(16, residual).eval()
    labels, queries = 3 * torch.randn(5, 16), 3 * torch.randn(3, 1, 16)
    new_labels, new_queries = extractor(labels, queries)
    assert_close((new_labels, new_queries), extractor(labels.expand(3, -1, -1), queries))
    assert_close((new_labels.flip(1), new_queries), extractor(labels.flip(0), queries))
    assert_close((new_labels[:1], new_queries[:1]), extractor(labels, queries[:1]))
    assert not torch.allclose(new_labels[0], new_labels[1])


def test_the_gaussian_bound_matches_a_worked_case():
    estimator = GaussianEstimator(2)
    estimator.mean, estimator.log_variance = nn.Identity(), nn.Threshold(99, 0)
    both = torch.tensor([0.0, 1, 2]).view(3, 1, 1).expand(3, 2, 1)
    assert estimator(both).item() == pytest.approx(0.666667, abs=1e-5)
    assert estimator(both[:1]).item() == 0


def test_the_gaussian_closed_forms_equal_the_definition():
    estimator, labels = GaussianEstimator(4), torch.randn(6, 3, 4)
    estimates, likelihoods = [], []
    for i, r in torch.ones(3, 3).fill_diagonal_(0).nonzero():
        mean, log_variance = estimator.mean(labels[:, r]), estimator.log_variance(labels[:, r])
        matrix = -0.5 * ((labels[:, i, None] - mean) ** 2 / log_variance.exp() + log_variance).sum(
            2
        )
        estimates.append(matrix.diagonal().mean() - matrix.mean())
        likelihoods.append(matrix.diagonal().mean())
    assert_close(estimator(labels), torch.stack(estimates).mean())
    assert_close(estimator.misfit(labels), -torch.stack(likelihoods).mean())


@pytest.mark.parametrize("kind", [GaussianEstimator, AuthorsEstimator])
def test_labels_that_ignore_the_query_share_no_information(kind):
    assert kind(4)(torch.randn(3, 4).expand(5, -1, -1)).item() == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("estimator", ["gaussian", "authors"])
def test_the_bound_trains_the_extractor_alone_after_the_estimators_own_step(estimator):
    part, labels = distinct(mi_estimator=estimator), torch.randn(4, 16, requires_grad=True)
    before = [weights.clone() for weights in part.estimator.parameters()]
    part.training_penalty(labels, torch.randn(6, 1, 16)).backward()
    assert not all(map(torch.equal, before, part.estimator.parameters()))
    assert all(weights.grad is None for weights in [labels, *part.estimator.parameters()])
    assert part.extractor.widen.weight.grad.any()


def test_alpha_scales_the_bound_and_zero_removes_it():
    mean, total = distinct().eval(), distinct(mi=0.5, mi_reduction="sum").eval()
    total.load_state_dict(mean.state_dict())
    inputs = torch.randn(5, 16), torch.randn(25, 1, 16), None, False
    assert_close(total.penalty(*inputs), 0.5 * 500 * mean.penalty(*inputs))
    assert distinct(mi=0.0).penalty(*inputs) == 0
