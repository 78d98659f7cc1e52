"""An upper bound on the mutual information between labels' vectors (Ohashi et al., equations 8, 9).

The samples of a label's vector are its Q versions, one for each query. For labels i ≠ r, with
A[j, j′] = ln p(label i for query j | label r for query j′), the CLUB estimate (Cheng et al., 2020)
is the mean of A's diagonal less the mean of all of A. It is a bound only while p fits well, so p
takes a step of its own before each use in training. The estimate may be negative.
"""

import torch
from torch import Tensor, nn
from torch.func import functional_call

from handful.neural.devices import to_device


class Estimator(nn.Module):
    """A model of p. Called on label vectors [Q, N, d], it gives the mean estimate over pairs."""

    scheduled = False  # whether its rate warms up and decays with the model's

    def misfit(self, labels: Tensor) -> Tensor:
        """Return the loss that the estimator's own step minimises."""
        raise NotImplementedError

    def optimiser(self, main_rate: float) -> torch.optim.Optimizer:
        raise NotImplementedError

    def bound(self, labels: Tensor) -> Tensor:
        """Return the estimate, with gradients that reach the vectors but not the estimator."""
        fixed = {name: weights.detach().clone() for name, weights in self.named_parameters()}
        estimate: Tensor = functional_call(self, fixed, (labels,))
        return estimate


class GaussianEstimator(Estimator):
    """CLUB's estimator, in which p is a Gaussian with a learned mean and diagonal variance.

    ln p(y | x) = −½ Σ_k [(y_k − μ_k(x))² exp(−ω_k(x)) + ω_k(x)] + constant
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mean = _perceptron(width, width // 2, width)
        self.log_variance = nn.Sequential(_perceptron(width, width // 2, width), nn.Tanh())

    def forward(self, labels: Tensor) -> Tensor:
        # The terms in x alone cancel. That leaves two covariances over the queries, so no Q × Q
        # matrix is needed.
        precision = (-self.log_variance(labels)).exp()
        squares = labels.square()
        estimates = _pair_dots(labels - labels.mean(dim=0), self.mean(labels) * precision)
        return _off_diagonal_mean(
            estimates - 0.5 * _pair_dots(squares - squares.mean(dim=0), precision)
        )

    def misfit(self, labels: Tensor) -> Tensor:
        mean, log_variance = self.mean(labels), self.log_variance(labels)
        precision = (-log_variance).exp()
        in_x_alone = (mean.square() * precision + log_variance).sum(dim=2).mean(dim=0)
        crossed = _pair_dots(labels.square(), precision) - 2 * _pair_dots(labels, mean * precision)
        return 0.5 * _off_diagonal_mean(crossed + in_x_alone)

    def optimiser(self, main_rate: float) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), lr=1e-4)


class AuthorsEstimator(Estimator):
    """As in the authors' code: p is one sigmoid, trained on each vector paired with itself.

    With no negative pairs its best value is the constant 1, so this is not a true bound.
    """

    scheduled = True

    def __init__(self, width: int) -> None:
        super().__init__()
        self.network = _perceptron(2 * width, width // 2, 1)

    def forward(self, labels: Tensor) -> Tensor:
        # MAML uses the bound in prediction too, where it must not vary from call to call.
        generator = None if self.training else torch.Generator().manual_seed(0)
        pairs = torch.combinations(torch.arange(labels.shape[1]))
        pairs = pairs[torch.randperm(len(pairs), generator=generator)[:32]]
        first, second = to_device(pairs, labels.device).T
        y, x = labels[:, first], labels[:, second]
        others = x[to_device(torch.randint(len(labels), (16,), generator=generator), x.device)]
        return self._log_p(y, x).mean() - self._log_p(y[:, None], others[None]).mean()

    def misfit(self, labels: Tensor) -> Tensor:
        return -self._log_p(labels, labels).mean()

    def optimiser(self, main_rate: float) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self.parameters(), lr=100 * main_rate)

    def _log_p(self, y: Tensor, x: Tensor) -> Tensor:
        joined = torch.cat(torch.broadcast_tensors(y, x), dim=-1)
        return torch.log(self.network(joined).sigmoid() + 1e-6)


ESTIMATORS = {"gaussian": GaussianEstimator, "authors": AuthorsEstimator}


def _perceptron(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


def _pair_dots(y: Tensor, x: Tensor) -> Tensor:
    """Return the mean over queries [N, N] of each label's y dotted with each label's x."""
    return torch.einsum("qik,qrk->ir", y, x) / len(y)


def _off_diagonal_mean(pairs: Tensor) -> Tensor:
    return (pairs.sum() - pairs.diagonal().sum()) / (len(pairs) * (len(pairs) - 1))
