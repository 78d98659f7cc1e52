import pytest

from handful.core.dataset import Dataset
from handful.core.labels import name_as_words
from handful.core.spelling import warn_of_slips


@pytest.mark.parametrize("name", ["card_arrival", "CardArrival", "card-arrival", "CARD ARRIVAL"])
def test_names_read_as_words(name):
    assert name_as_words(name) == "card arrival"


@pytest.mark.parametrize("name", [0, True, "0", "Q17", "B", "LABEL_3", "class 2", "???"])
def test_codes_have_no_words(name):
    assert name_as_words(name) is None


def test_a_label_with_a_blank_description_is_known_by_its_name():
    descriptions = {"Fruit": "", "boat": " ", "metal": "zinc or tin"}
    examples = Dataset.of(["a pear"], ["fruit"], labels=descriptions).training.examples
    assert examples.labels == ("boat", "fruit", "metal")
    assert examples.descriptions == {"metal": "zinc or tin"}


def test_a_letter_that_is_padded_with_spaces_is_no_typo(recwarn):
    warn_of_slips(["A    ", "billing", "billing", "billing"])
    assert not recwarn
