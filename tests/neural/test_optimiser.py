import pytest
import torch

from handful.neural.optimiser import Optimiser, Schedule


@pytest.mark.parametrize(("apart", "expected"), [(False, [0.6, 0.8]), (True, [1.0, 1.0])])
def test_parts_are_clipped_together_or_each_by_its_own_norm(apart, expected):
    first, second = both = [torch.nn.Parameter(torch.zeros(())) for _ in range(2)]
    optimiser = Optimiser([(both, 0.1)], Schedule(1, clip=1), first.device, [first] * apart)
    gradients = []
    optimiser.adam.register_step_pre_hook(lambda *_: gradients.extend(p.grad.item() for p in both))
    optimiser.descend(3 * first + 4 * second)
    assert gradients == pytest.approx(expected, abs=1e-5)
