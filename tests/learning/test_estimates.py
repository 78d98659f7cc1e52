from dataclasses import replace

import numpy as np
import pytest

from handful import Estimate
from handful.learning.estimates import drop_unreliable_estimate
from handful.learning.load import load_model


@pytest.mark.parametrize(("confidence", "is_kept"), [(0.66, True), (0.59, False), (0.76, False)])
def test_an_estimate_is_withheld_if_its_examples_are_harder_or_easier_than_other_rows(
    confidence, is_kept, ticket_model
):
    """The other rows' confidence of 0.66 lies within the interval, which alone shows nothing."""
    model, spread = load_model(ticket_model), np.linspace(-0.2, 0.2, 100)
    answers = {bytes([at]): np.array([confidence + each]) for at, each in enumerate(spread)}
    head = replace(model.head, estimate=Estimate(0.58, 0.49, 0.66, 100), held_out=answers)
    checked = drop_unreliable_estimate(replace(model, head=head), 0.66 + np.tile(spread, 5))
    assert (checked.head.estimate is not None) == is_kept
