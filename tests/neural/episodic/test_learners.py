"""Each learner against a case worked by hand."""

import pytest
import torch
from torch.testing import assert_close

from handful.neural.encoders.trainable import Texts
from handful.neural.episodic import mlman
from handful.neural.episodic.induction import route, squash
from handful.neural.episodic.learner import LearnerOutput, SupportSet
from handful.neural.episodic.learners import LEARNERS
from handful.neural.episodic.ridge import ridge
from handful.neural.episodic.settings import OHASHI, EpisodeSettings, Shape
from handful.neural.episodic.signatures import general_importance

EVERY_VARIANT = [(name, {}) for name in LEARNERS]
# The authors' estimator reads each pair of labels one way round, so their order matters to it.
DISTINCT = {"extractor": True, "mi": 0.1, "mi_estimator": "gaussian"}
EVERY_VARIANT += [(name, DISTINCT) for name in ("protonet", "maml", "mlman")]
EVERY_VARIANT += [("r2d2", {"task_importance": "entropy"}), ("protonet", {"mlp_width": 4})]
TARGETS = [0, 1, 1, 2, 2, 2]


def learner(name, width=2, **changes):
    torch.manual_seed(0)
    settings = EpisodeSettings(**{**OHASHI, "matching_width": 4, **changes})
    return LEARNERS[name](Shape(width, width, 20, 0), settings).eval()


def texts(vectors):
    return Texts(torch.tensor(vectors, dtype=torch.float32))


def random_texts(count, seed):
    generator = torch.Generator().manual_seed(seed)
    states = [
        torch.randn(2 + at % 3, 8, generator=generator).requires_grad_() for at in range(count)
    ]
    ids = [torch.randint(20, [len(tokens)], generator=generator) for tokens in states]
    return Texts(torch.stack([tokens.mean(0) for tokens in states]), ids, states)


def support(examples, targets):
    return SupportSet(examples, torch.tensor(targets), max(targets) + 1)


def logits(model, known, queries):
    return model.score(model.prepare(known), queries).logits


def near(actual, expected):
    assert_close(actual, torch.tensor(expected, dtype=torch.float32), atol=1e-5, rtol=0)


@pytest.mark.parametrize(("name", "changes"), EVERY_VARIANT)
@torch.no_grad()
def test_permuting_labels_permutes_logits_and_nothing_else_changes(name, changes):
    model, examples, queries = learner(name, 8, **changes), random_texts(6, 0), random_texts(4, 1)
    before = {key: value.clone() for key, value in model.state_dict().items()}
    first = logits(model, support(examples, TARGETS), queries)
    second = logits(model, support(examples, [(y + 1) % 3 for y in TARGETS]), queries)
    assert_close(second, first.roll(1, dims=1), atol=1e-4, rtol=1e-4)
    assert_close(logits(model, support(examples, TARGETS), queries.select([0])), first[:1])
    assert_close(model.state_dict(), before, atol=0, rtol=0)


def test_protonet_uses_the_distance_unsquared_and_has_a_gradient_at_zero():
    query = texts([[1, 0]])
    query.vectors.requires_grad_()
    scores = logits(learner("protonet"), support(texts([[1, 0], [1, 2]]), [0, 1]), query)
    near(scores.softmax(1)[0, 0], 0.880797)
    scores.sum().backward()
    assert query.vectors.grad.isfinite().all()


def test_mamls_first_step_matches_a_worked_case():
    head = learner("maml").prepare(support(texts([[1, 0], [0, 1]]), [0, 1]))
    near(head.rows, [[0.025, -0.025], [-0.025, 0.025]])
    near(head.bias, [0, 0])


def test_mamls_steps_are_gradient_descent_on_the_support():
    known, head = support(random_texts(4, 0), [0, 0, 1, 1]), torch.nn.Linear(8, 2)
    descent = torch.optim.SGD(map(torch.nn.init.zeros_, head.parameters()), 0.1)
    for _ in range(3):
        descent.zero_grad()
        torch.nn.functional.cross_entropy(
            head(known.texts.vectors.detach()), known.targets
        ).backward()
        descent.step()
    assert_close(learner("maml", 8, inner_steps=3).prepare(known).rows, head.weight)


@pytest.mark.parametrize("extractor", [False, True])
@pytest.mark.parametrize("second_order", [False, True])
def test_only_second_order_maml_learns_through_the_support(second_order, extractor):
    changes = {"second_order": second_order, "extractor": extractor, "mi": 0.1 * extractor}
    model = learner("maml", 8, **changes).train()
    examples, queries = random_texts(6, 0), random_texts(3, 1)
    scores = model.score(model.prepare(support(examples, TARGETS)), queries)
    model.loss(scores, torch.arange(3)).backward()
    assert queries.states[0].grad.any()
    assert (examples.states[0].grad is not None) == second_order
    assert not extractor or model.distinct.extractor.widen.weight.grad.any()


def test_mlmans_prototype_and_inconsistency_match_worked_cases():
    model, asked = learner("mlman", matching_width=2), torch.zeros(1, 1, 8)
    examples = torch.zeros(1, 1, 2, 8)
    examples[0, 0, 1, 0] = 2
    prototype, spread = model.aggregate(examples, asked, torch.tensor([[False, True]]))
    assert_close(prototype, examples[:, :, 1])
    near(spread, [[0]])
    torch.nn.init.zeros_(model.matcher[2].weight)
    near(model.aggregate(examples, asked, torch.tensor([[True, True]]))[1], [[1]])


def test_mlman_scores_the_same_in_small_pieces(monkeypatch):
    model, queries = learner("mlman", 8), random_texts(4, 1)
    known = support(random_texts(6, 0), TARGETS)
    whole = logits(model, known, queries)
    monkeypatch.setitem(mlman._TOKENS, "cpu", 1)
    assert_close(logits(model, known, queries), whole)


def test_inductions_squash_routing_and_loss_match_worked_cases():
    near(squash(torch.tensor([[3.0, 4], [0, 0]])), [[0.576923, 0.769231], [0, 0]])
    known = support(texts([[1, 0], [1, 0], [0, 1]]), [0, 0, 0])
    near(route(squash(known.texts.vectors), known), [[0.111714, 0.052836]])
    near(learner("induction").loss(LearnerOutput(torch.zeros(3, 2)), torch.tensor([0, 1, 1])), 1.5)


def test_r2d2s_ridge_matches_a_worked_case_and_its_dual_form():
    model, known = learner("r2d2"), support(texts([[1, 0], [0, 1]]), [0, 1])
    near(model.logits(torch.tensor([[1.0, 0]]), model.solve(torch.eye(2), known)), [[1.909091, 1]])
    tall, outputs = torch.randn(5, 2), torch.randn(5, 3)
    dual = tall.T @ torch.linalg.inv(tall @ tall.T + torch.eye(5)) @ outputs
    assert_close(ridge(tall, outputs, 1.0), dual)


def test_general_importance_counts_only_labels_outside_the_episode():
    near(general_importance(torch.tensor([1e-5, 0])), [0.5, 1])
    model, examples = learner("r2d2", 8), random_texts(2, 0)
    model.observe([[1, 1], [2, 2]])
    for inside, unseen in [([], [0]), ([0], [0, 1])]:
        general = model.signatures.statistics(
            SupportSet(examples, torch.arange(2), 2, inside)
        ).general
        assert (general[:3] == 1).nonzero()[:, 0].tolist() == unseen
