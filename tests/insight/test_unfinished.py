import numpy as np
import pytest

from handful import HandfulWarning
from handful.insight.counting.unfinished import drop_biased_strata

FRAMES = np.repeat([1, 2], 200)
SAMPLE = np.arange(400) % 2 == 0
CONFIDENCES = np.random.default_rng(0).random(400)


def test_a_sample_whose_hard_rows_were_skipped_speaks_for_no_row():
    labelled = SAMPLE & ((CONFIDENCES > 0.2) | (FRAMES == 1))
    with pytest.warns(HandfulWarning, match="not as hard"):
        frames = drop_biased_strata(FRAMES, SAMPLE, labelled, CONFIDENCES)
    assert frames.tolist() == [1] * 200 + [0] * 200


@pytest.mark.filterwarnings("ignore:The audit's answered rows")
def test_rows_that_wait_at_random_leave_the_sample_in_force():
    chances = np.random.default_rng(1).random((200, 400))
    kept = [drop_biased_strata(FRAMES, SAMPLE, SAMPLE & (c < 0.5), CONFIDENCES) for c in chances]
    assert np.mean(np.array(kept) > 0) > 0.98
