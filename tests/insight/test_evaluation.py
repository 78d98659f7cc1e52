import numpy as np
import pytest

from handful import HandfulWarning
from handful.insight.evaluation import Confusion, calibration_error, measure


def test_figures_match_a_worked_case():
    probabilities = np.array([[0.95, 0.05], [0.75, 0.25], [0.25, 0.75], [0.35, 0.65]])
    figures = measure(probabilities, ["a", "b"], ["a", "b", "b", "b"])
    assert figures.accuracy == 0.75
    assert figures.macro_f1 == pytest.approx((2 / 3 + 4 / 5) / 2)
    assert figures.ece == pytest.approx((0.05 + 0.5 + 0.35) / 4)
    assert figures.most_confused == (Confusion("b", "a", 1),)


def test_a_label_that_the_model_lacks_counts_as_wrong_and_a_spelled_number_does_not():
    with pytest.warns(HandfulWarning, match="does not know these labels.*other"):
        assert measure(np.eye(2), [7, 8], ["7", "other"]).accuracy == 0.5


def test_full_confidence_falls_in_the_last_bin():
    assert calibration_error(np.array([1.0, 0.9]), np.array([0.0, 1.0])) == pytest.approx(0.45)
