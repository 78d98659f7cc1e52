"""Lopsided labels, texts that say nothing, emoji and repeats, with the default encoder."""

import json
from itertools import zip_longest

import numpy as np
import pytest
from tiny import read_csv, tiny_rows, write_csv

from handful import Classifier
from handful.core.dataset import Dataset
from handful.core.embedded import text_key
from handful.learning.checkpoints import frozen_encoder
from handful.learning.options import FitOptions
from handful.learning.session import Session

NON_ANSWERS = ["n/a", "N.A.", ".", "---", "No comment!", "none", "idk"]


@pytest.fixture
def classify(handful, tmp_path):
    def run(texts, labels, *options):
        write_csv(tmp_path / "sheet.csv", [("text", "label"), *zip_longest(texts, labels)])
        ended = handful("classify", "sheet.csv", "-o", "out.csv", "--overwrite", *options)
        assert ended.status == 0, ended.err
        return read_csv(tmp_path / "out.csv")[len(labels) :], ended.err

    return run


def test_the_command_python_and_the_workbench_give_the_same_answers(
    classify, handful, tickets, other_tickets
):
    labels = [*tickets[1], *other_tickets[1][:25]]
    texts = [*dict.fromkeys([*tickets[0], *other_tickets[0]])]
    rest, given = texts[len(labels) :], [*labels, *[None] * (len(texts) - len(labels))]
    rows, _ = classify(texts, labels)
    model = Classifier().fit(texts, given)
    expected = model.predict_proba(rest)
    assert [row["prediction"] for row in rows] == model.predict(rest).tolist()
    assert [float(row["confidence"]) for row in rows] == pytest.approx(expected.max(1), abs=1e-3)

    session = Session(frozen_encoder(FitOptions()), texts, FitOptions())
    session.read_rows(session.order)
    session.calibrate(dataset := Dataset.of(texts, given))
    probabilities = session.solve(dataset).probabilities[len(labels) :]
    np.testing.assert_allclose(probabilities, expected, atol=1e-3)

    answers = [*labels, *model.predict(rest)]
    counts = json.loads(handful("count", "sheet.csv", "--json").out)["counts"]
    assert {c["label"]: c["predicted"] for c in counts} == {y: answers.count(y) for y in {*answers}}


def test_texts_that_say_nothing_get_no_topic_and_are_counted_apart(classify, handful, tickets):
    rows, messages = classify([*tickets[0], *NON_ANSWERS, "No refund came"], tickets[1])
    assert [row["source"] for row in rows] == ["blank"] * len(NON_ANSWERS) + ["model"]
    assert "No label for 7 texts saying nothing" in messages
    counts = json.loads(handful("count", "sheet.csv", "--json").out)
    assert (counts["rows"], counts["blank"]) == (31, 7)


def test_a_persons_label_for_a_non_answer_holds_for_the_others(classify, tickets):
    rows, _ = classify(["not applicable", *tickets[0], *NON_ANSWERS], ["skip", *tickets[1]])
    assert {row["prediction"] for row in rows} == {"skip"}


def test_a_label_for_non_answers_changes_no_other_answer(tickets, other_tickets, tmp_path):
    pool = other_tickets[0]
    before = Classifier().fit(*tickets, unlabelled=pool).predict_proba(pool)
    texts, labels = [*tickets[0], "n/a"], [*tickets[1], "a blank"]
    Classifier().fit(texts, labels, unlabelled=pool).save(tmp_path / "model")
    model = Classifier.load(tmp_path / "model")
    np.testing.assert_allclose(model.predict_proba(pool)[:, 1:], before, atol=1e-4)
    assert model.predict(["No comment"]) == ["a blank"]


def test_an_emoticon_is_an_answer_and_so_is_no_if_yes_is_an_example(classify):
    texts = ["yes", "I agree with it", "I refuse", "Never in my life", ":(", "nope", "n/a"]
    rows, _ = classify(texts, ["agree", "agree", "refuse", "refuse"])
    assert [row["source"] for row in rows] == ["model", "model", "blank"]


def test_a_rare_label_that_alone_was_typed_stays_rare(other_tickets):
    texts, labels = other_tickets
    rare = [text for text, label in zip(texts, labels, strict=True) if label == "login_problem"]
    model = Classifier().fit(rare[:8], ["login"] * 8, unlabelled=texts, labels=["orders"])
    assert (model.balance_["login"] < 0.2, model.estimate_) == (True, None)
    assert np.mean(model.predict(texts) == "login") < 0.25


def test_a_long_notice_that_opens_every_text_is_passed_over(tickets, other_tickets, tmp_path):
    def with_notice(texts):
        return ["This message is meant only for its addressee. " * 40 + text for text in texts]

    Classifier().fit(with_notice(tickets[0]), tickets[1]).save(tmp_path / "model")
    accuracy = Classifier.load(tmp_path / "model").score(
        with_notice(other_tickets[0]), other_tickets[1]
    )
    assert accuracy > Classifier().fit(*tickets).score(*other_tickets) - 0.05


def test_emoji_are_read(classify):
    texts = ["Great, I love it", "Awful, it never works", "Very good", "So disappointing"]
    rows, _ = classify([*texts, "👍", "👎", "😍", "😡", "✅", "❌"], ["positive", "negative"] * 2)
    assert [row["prediction"] for row in rows] == ["positive", "negative"] * 3


def test_a_text_repeated_a_thousand_times_counts_once(tickets, other_tickets):
    pool = other_tickets[0]
    repeats = [f"Automatic reply {at}: out of office" for at in range(1000)]
    once, often = (
        Classifier().fit(*tickets, unlabelled=[*pool, *extra]).predict_proba(pool)
        for extra in ([min(repeats, key=text_key)], repeats)
    )
    np.testing.assert_allclose(often, once, atol=1e-4)


def test_a_stated_balance_is_shown_saved_and_kept_by_an_update(classify, tickets, tmp_path):
    label = tickets[1][0]
    _, messages = classify([*tickets[0], "Hello there"], tickets[1], "--balance", f"{label}=55%")
    assert f"Class balance, as stated: {label}=55%" in messages
    Classifier(balance={label: 0.55}).fit(*tickets).save(tmp_path / "model")
    model = Classifier.load(tmp_path / "model").partial_fit(rename={label: "first"})
    assert model.balance_["first"] == pytest.approx(0.55)


def test_transform_gives_unit_vectors_that_are_near_for_like_texts(ticket_model):
    texts = ["I forgot my password", "I cannot sign in", "The parcel came broken"]
    vectors = Classifier.load(ticket_model).transform(texts)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2]


@pytest.mark.parametrize(
    ("rows", "noise", "offered"), [(60, 3, True), (60, 99, False), (9, 3, False)]
)
def test_tuning_is_offered_where_there_are_many_examples_and_mistakes(
    rows, noise, offered, classify, tiny_encoder
):
    texts, labels = tiny_rows(rows)
    labels = ["boat" if at % noise == 1 else label for at, label in enumerate(labels)]
    _, messages = classify([*texts, "zinc tin"], labels, "--encoder", tiny_encoder)
    assert ("--method cat2vec" in messages) == offered
