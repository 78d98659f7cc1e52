import pytest

from handful import HandfulError
from handful.core.balance import fixed_balance, parse_balance
from handful.core.dataset import Dataset

EXAMPLES = Dataset.of(["a b", "c d", "e f"], ["ham", "other, misc", "spam"]).training.examples


@pytest.mark.parametrize(
    ("typed", "shares"),
    [
        (["ham=0.8"], [0.8, 0.1, 0.1]),
        (["Ham = 70 %; spam=0,2"], [0.7, 0.1, 0.2]),
        (["other, misc=50%", "spam=10%"], [0.4, 0.5, 0.1]),
        (["ham=33%, spam=33%, other, misc=33%"], [1 / 3] * 3),
        (["Equal"], [1 / 3] * 3),
    ],
)
def test_shares_are_read_as_people_type_them(typed, shares):
    assert fixed_balance(parse_balance(typed), EXAMPLES).shares == pytest.approx(shares)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("eggs=0.5", "eggs"),
        ("ham=80", "above 0 and below 1"),
        ("ham=-0.1", "above 0 and below 1"),
        ("ham=0.7, spam=0.4", "leaves nothing for other, misc"),
        ("ham=0.2, spam=0.2, other, misc=0.2", "add up to 60%"),
        ("ham=0.2, HAM=0.3", "twice"),
        ("mostly ham", "Give learn, equal"),
    ],
)
def test_what_cannot_be_shares_is_refused(typed, message):
    with pytest.raises(HandfulError, match=message):
        fixed_balance(parse_balance([typed]), EXAMPLES)
