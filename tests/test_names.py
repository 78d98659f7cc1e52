"""Labels that have a name and no example."""

import shlex

import numpy as np
import pytest
from tiny import read_csv, write_csv

from handful import Classifier, HandfulWarning
from handful.core.spelling import typed_labels


def test_names_and_texts_alone_label_most_rows(other_tickets, tmp_path):
    texts, labels = other_tickets
    classifier = Classifier().fit(texts, labels=sorted({*labels}))
    assert classifier.score(*other_tickets) > 0.7
    assert classifier.estimate_ is None
    assert (
        sum(p.source == "abstained" for p in classifier.predict_details(texts, abstain=True)) < 30
    )

    classifier.save(tmp_path / "model")
    loaded = Classifier.load(tmp_path / "model").partial_fit(texts[:1], labels[:1])
    assert list(loaded.classes_) == list(classifier.classes_)
    assert loaded.score(*other_tickets) > 0.7


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_names_without_any_text_give_several_labels_and_their_tones():
    model = Classifier(tones=True).fit([], labels=["pool", "price", "staff"])
    (answer,) = model.predict_details(["Lovely staff, but the pool was filthy."])
    assert answer.tones == {"staff": "positive", "pool": "negative"}
    assert 0 < answer.confidence < 1


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_tuned_method_scores_several_labels_from_names_without_any_text(tiny_encoder):
    model = Classifier("cat2vec", encoder=tiny_encoder, multi_label=True, settings={"min_steps": 1})
    scores = model.fit([], labels=["boat", "fruit", "metal"]).predict_proba(
        ["oar sail", "zinc tin"]
    )
    assert scores.argmax(axis=1).tolist() == [0, 2]


def test_a_name_adds_a_label_beside_those_with_examples(tickets, other_tickets):
    new = tickets[1][0]
    texts, labels = zip(*(row for row in zip(*tickets, strict=True) if row[1] != new), strict=True)
    classifier = Classifier().fit(
        texts, labels, labels=[new, labels[0].upper()], unlabelled=other_tickets[0]
    )
    assert {*classifier.classes_} == {*tickets[1]}
    new_texts = [text for text, label in zip(*other_tickets, strict=True) if label == new]
    assert np.mean(classifier.predict(new_texts) == new) > 0.5


@pytest.mark.parametrize("more", [[], ["--multi-label"]])
def test_classify_takes_a_sheet_without_labels(more, handful, other_tickets, tmp_path):
    write_csv(tmp_path / "a.csv", [["text"], *([text] for text in other_tickets[0])])
    ended = handful(
        "classify", "a.csv", "--labels", ", ".join({*other_tickets[1]}), "-o", "b.csv", *more
    )
    assert "uncalibrated" in ended.err
    assert "Expect an accuracy" not in ended.err
    rows = read_csv(tmp_path / "b.csv")
    assert {row["label"] for row in rows} == {""}
    pairs = zip(rows, other_tickets[1], strict=True)
    assert np.mean([label in row["prediction"] for row, label in pairs]) > 0.7
    assert handful(*shlex.split(ended.err.rpartition("run: handful ")[2])).status == 0


def test_a_name_that_is_a_code_gets_a_warning(tiny_encoder):
    with pytest.warns(HandfulWarning, match="Q17"):
        Classifier(encoder=tiny_encoder).fit(["zinc", "oar"], labels=["metal", "Q17"])


def test_a_tuned_method_takes_names_too(tiny_encoder):
    classifier = Classifier("xent", encoder=tiny_encoder)
    classifier.fit(["zinc iron", "oar sail"], ["metal", "boat"], labels=["fruit"])
    assert list(classifier.classes_) == ["boat", "fruit", "metal"]


@pytest.mark.parametrize(
    "typed",
    ["a b, c", "a b;c", "a b\nc", ' "a b", c, '],
    ids=["commas", "semicolons", "lines", "quotes"],
)
def test_labels_are_split_as_people_type_them(typed):
    assert typed_labels([typed]) == ["a b", "c"]
