"""Estimates, refusals and explanations, with the real encoder."""

import json

import numpy as np
import pytest
from tiny import read_csv, tiny_rows, write_jsonl

from handful import Classifier, HandfulError
from handful.heads.estimate import estimate_from

FOREIGN = [
    "How long should sourdough rise before baking?",
    "The striker scored twice in the second half",
    "Jupiter has dozens of moons",
    "Who painted the ceiling of the chapel?",
    "Knitting patterns for a wool scarf",
    "The senate voted on the new tax law",
    "Best trails for hiking in the Alps",
    "My cat keeps scratching the sofa",
]


@pytest.fixture(scope="module")
def model(ticket_model):
    return Classifier.load(ticket_model)


@pytest.mark.parametrize("count", [10, 40, 300])
@pytest.mark.parametrize("accuracy", [0.3, 0.7, 0.95])
def test_the_interval_holds_the_truth_about_nine_times_in_ten(count, accuracy):
    trials = map(estimate_from, np.random.default_rng(0).random((500, count)) < accuracy)
    assert np.mean([estimate.low <= accuracy <= estimate.high for estimate in trials]) > 0.85


@pytest.mark.parametrize("method", ["instant", "cat2vec"])
def test_meaningless_labels_get_an_estimate_near_chance(method, tiny_encoder):
    texts, labels = tiny_rows(20)
    shuffled = np.random.default_rng(0).permutation(labels)
    meaningless, real = (
        Classifier(method, encoder=tiny_encoder).fit(texts, y).estimate_ for y in (shuffled, labels)
    )
    assert meaningless.low < 0.4 < meaningless.high + 0.1 < real.low


def test_fit_ends_with_an_estimate_or_says_that_there_is_none(handful, tiny_encoder, tmp_path):
    for shots, ending in ((5, "90% interval"), (1, "too little data")):
        rows = write_jsonl(tmp_path / "rows.jsonl", *tiny_rows(shots))
        assert (
            ending
            in handful("fit", rows, "-o", "m", "--encoder", tiny_encoder).err.splitlines()[-1]
        )


@pytest.mark.parametrize("method", ["instant", "cat2vec"])
def test_foreign_texts_are_refused_with_no_negative_example(
    method, tickets, other_tickets, tmp_path
):
    Classifier(method).fit(*tickets).save(tmp_path / "model")
    model = Classifier.load(tmp_path / "model")
    foreign, familiar = (
        model.predict_details(t, 2, abstain=True) for t in (FOREIGN, other_tickets[0])
    )
    assert {(p.label, p.confidence, p.source) for p in foreign} == {(None, None, "abstained")}
    assert [p.alternatives[0][0] for p in foreign] == list(model.predict(FOREIGN))
    assert np.mean([p.source == "abstained" for p in familiar]) < 0.12


def test_a_catch_all_receives_texts_unlike_its_own_examples(tickets, other_tickets):
    rows = [*tickets[0], *FOREIGN[:3]], [*tickets[1], *["misc"] * 3]
    topic, catch_all = (Classifier(other=other).fit(*rows) for other in (None, "misc"))
    strays = [*FOREIGN[3:], "Do you have any job openings?", "Our printer makes a loud noise"]
    probabilities = [
        model.predict_proba(strays)[:, list(model.classes_).index("misc")]
        for model in (topic, catch_all)
    ]
    assert probabilities[1].mean() > probabilities[0].mean() + 0.1
    assert {p.label for p in catch_all.predict_details(FOREIGN, abstain=True)} == {"misc"}
    assert set(catch_all.predict(FOREIGN[3:])) == {"misc"}
    assert catch_all.score(*other_tickets) > topic.score(*other_tickets) - 0.05
    # Its only cost is the texts that it takes, which are no more than abstention would refuse.
    predicted, plain = (model.predict(other_tickets[0]) for model in (catch_all, topic))
    kept, truth = predicted != "misc", np.array(other_tickets[1], object)
    assert np.mean(~kept) < 0.12
    assert np.mean((predicted == truth)[kept]) >= np.mean((plain == truth)[kept]) - 0.01
    np.testing.assert_allclose(catch_all.predict_proba(strays).sum(axis=1), 1)
    with pytest.raises(HandfulError, match='no label "rest"'):
        Classifier(other="rest").fit(*rows)


@pytest.mark.parametrize("examples", [0, 3])
def test_a_catch_all_that_is_near_the_labels_leaves_them_their_texts(
    examples, tickets, other_tickets
):
    merged = ["refund_status", "login_problem", "change_address"]
    texts, labels = (np.array(each, object) for each in tickets)
    strays = [texts[labels == label][0] for label in merged[:examples]]
    kept = ~np.isin(labels, merged)
    model = Classifier(other="misc")
    model.fit([*texts[kept], *strays], [*labels[kept], *["misc"] * examples], labels=["misc"])
    taken, belongs = model.predict(other_tickets[0]) == "misc", np.isin(other_tickets[1], merged)
    assert taken[~belongs].mean() < 0.15
    assert taken[belongs].mean() > 0.3


def test_the_coverage_table_says_what_a_least_confidence_does(model, other_tickets):
    texts, labels = other_tickets
    coverage = model.evaluate(texts, labels)["coverage"]
    assert coverage[0]["answered"] == 1 > coverage[-1]["answered"]
    for step in coverage[::3]:
        answers = model.predict_details(texts, min_confidence=step["min_confidence"])
        right = [p.label == y for p, y in zip(answers, labels, strict=True) if p.source == "model"]
        assert (len(right) / len(texts), np.mean(right)) == pytest.approx(
            (step["answered"], step["accuracy"])
        )
    with pytest.raises(HandfulError, match="from 0 to 1"):
        model.predict_details(texts, min_confidence=80)


def test_an_explanation_points_at_the_words_and_examples_that_decided(model, tickets):
    text = "Good morning to all of you there, I am sorry to say that I forgot my password"
    blank, answer, known = model.predict_details(["", text, tickets[0][0]], 2, explain=True)
    why = answer.explanation
    assert (answer.label, why.runner_up) == ("login_problem", answer.alternatives[0][0])
    assert (why.words[0][0], why.nearest[0][1]) == ("password", "login_problem")
    assert known.explanation.nearest[0] == (
        tickets[0][0],
        tickets[1][0],
        pytest.approx(1, abs=1e-4),
    )
    assert blank.explanation is None


def test_our_extra_columns_are_refreshed_and_not_piled_up(handful, ticket_model, tmp_path):
    write_jsonl(tmp_path / "in.jsonl", ["I forgot my password", FOREIGN[0]])
    handful("predict", ticket_model, "in.jsonl", "--explain", "--abstain", "-o", "out.csv")
    familiar, foreign = read_csv(tmp_path / "out.csv")
    assert "password" in familiar["key_words"]
    assert (foreign["prediction"], foreign["source"]) == ("", "abstained")
    handful("predict", ticket_model, "out.csv", "--explain", "--top-k", 2, "-o", "out.csv")
    assert [*read_csv(tmp_path / "out.csv")[0]][4:] == [
        "passages", "runner_up", "key_words", "nearest_examples", "prediction_2", "confidence_2",
        "handful_row",
    ]  # fmt: skip
    last = handful("predict", ticket_model, "out.csv", "--format", "jsonl").out.splitlines()[0]
    assert [*json.loads(last)] == ["text", "prediction", "confidence", "source", "handful_row"]


def test_confidence_on_the_pool_itself_allows_for_its_pull(tickets, other_tickets):
    """The pool's texts draw the labels towards themselves, which must not pass for certainty."""
    texts, truth = other_tickets
    answers = Classifier().fit(*tickets, unlabelled=texts).predict_details(texts)
    accuracy = np.mean([answer.label == true for answer, true in zip(answers, truth, strict=True)])
    assert np.mean([answer.confidence for answer in answers]) == pytest.approx(accuracy, abs=0.04)
