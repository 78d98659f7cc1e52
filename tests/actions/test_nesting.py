from handful.actions.nesting import pair_up
from handful.core.predictions import Prediction

PARENTS = {"fees": ["card"], "rate": ["loan"]}
PRODUCT = Prediction("card", 0.95, "model", (("loan", 0.05),))
ISSUE = Prediction("rate", 0.7, "model", (("fees", 0.3),))


def test_a_label_gives_way_to_the_one_that_fits_its_parent():
    (product,), (issue,) = pair_up([PRODUCT], [ISSUE], PARENTS, min_confidence=0)
    assert (product, issue) == (PRODUCT, Prediction("fees", 0.3, "model", (("rate", 0.7),)))


def test_a_pair_never_brings_in_a_label_below_the_least_confidence():
    (product,), (issue,) = pair_up([PRODUCT], [ISSUE], PARENTS, min_confidence=0.6)
    assert (product, issue.label, issue.source) == (PRODUCT, None, "abstained")
