import pytest

from handful.core.context import Levels
from handful.core.numbers import read_number

NUMBERS = {
    " 5 ": 5,
    "4,5": 4.5,
    "0,125": 0.125,
    "1.200": 1.2,
    "1,200": 1200,
    "-12,500.75": -12500.75,
    "12.500,75": 12500.75,
    "1.200.000": 1_200_000,
    "1,2,3": None,
    "nan": None,
    "": None,
}


@pytest.mark.parametrize(("text", "number"), NUMBERS.items())
def test_a_number_is_read_as_people_write_it(text, number):
    assert read_number(text) == number


def test_thousands_separators_do_not_change_the_ranges_of_a_context_column():
    prices = range(100, 3000, 50)
    plain, grouped = [str(price) for price in prices], [f"{price:,}" for price in prices]
    assert Levels.of(grouped).codes(grouped).tolist() == Levels.of(plain).codes(plain).tolist()
