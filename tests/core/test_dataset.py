"""Answers, and the dataset that says how each came to be given."""

from handful.core.answers import Answer
from handful.core.dataset import Dataset


def test_tones_and_passages_stay_with_their_labels():
    answer = Answer(("bed", "staff", "desk"), ("mixed", "positive", None), ((0, 3), None, (5, 9)))
    renamed = answer.renamed({"staff": "people", "desk": "room"}.get)
    assert renamed == Answer(("people", "room"), ("positive", None), (None, (5, 9)))
    assert answer.renamed(lambda label: "all") == Answer(("all",), ("mixed",), ((0, 3),))


def test_a_bulk_confirmation_teaches_and_is_not_taken_as_true():
    dataset = Dataset.of(["oar", "tin", "zinc"], ["boat", "metal", None], selections={1: "bulk"})
    assert [row.selection for row in dataset.labelled] == ["unknown", "bulk"]
    assert dataset.training.examples.texts == ("oar", "tin")
    assert dataset.checked_answers == [Answer(("boat",)), None, None]
