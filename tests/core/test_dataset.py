"""Answers, and the dataset that says how each came to be given."""

from handful.core.answers import Answer, Detail
from handful.core.dataset import Dataset


def test_tones_and_passages_stay_with_their_labels():
    bed, staff, desk = Detail("negative", "lumps"), Detail("positive"), Detail(None, "a queue")
    answer = Answer(("bed", "staff", "desk"), (bed, staff, desk))
    renamed = answer.renamed({"staff": "people", "desk": "room"}.get)
    assert renamed == Answer(("people", "room"), (staff, desk))
    assert answer.renamed(lambda label: "all") == Answer(("all",), (Detail("mixed", "lumps"),))


def test_a_bulk_confirmation_teaches_and_is_not_taken_as_true():
    dataset = Dataset.of(["oar", "tin", "zinc"], ["boat", "metal", None], selections={1: "bulk"})
    assert [row.selection for row in dataset.labelled] == ["unknown", "bulk"]
    assert dataset.training.examples.texts == ("oar", "tin")
    assert dataset.checked_answers == [Answer(("boat",)), None, None]
