import random

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from tiny import tiny_rows, write_jsonl

from handful import Classifier, HandfulError, HandfulWarning

TEXTS, LABELS = tiny_rows(6)
THINGS = """chair boat flute spoon ladder clock door sledge bowl comb bench crate drum fence kite
mask oar pipe shelf toy wagon barrel cradle desk frame gate horse pencil stool tray""".split()  # noqa: SIM905


@pytest.fixture
def tiny(tiny_encoder):
    return Classifier(encoder=tiny_encoder)


def test_the_default_labels_the_demo_with_honest_confidence(tickets, other_tickets):
    texts, truth = other_tickets
    answers = Classifier().fit(*tickets, unlabelled=texts).predict_details(texts)
    accuracy = np.mean([a.label == y for a, y in zip(answers, truth, strict=True)])
    assert accuracy > 0.8
    assert np.mean([a.confidence for a in answers]) == pytest.approx(accuracy, abs=0.12)


def test_confidence_is_near_chance_when_the_labels_are_shuffled(tickets, other_tickets):
    texts, labels = other_tickets
    shuffled = random.Random(0).sample(labels, len(labels))
    assert Classifier().fit(texts, shuffled).predict_proba(tickets[0]).max(axis=1).mean() < 0.2


def test_real_names_help_and_codes_cost_nothing(tickets, other_tickets):
    first = dict(zip(tickets[1], tickets[0], strict=True))
    texts, truth = other_tickets
    named = Classifier().fit([*first.values()], [*first])
    scores = []
    for spelling in ("{}", "Q{}", "LABEL_{}"):
        codes = {label: spelling.format(at) for at, label in enumerate(sorted(first))}
        coded = Classifier().fit([*first.values()], [codes[label] for label in first])
        scores.append(coded.predict_proba(texts))
    np.testing.assert_allclose(scores[0], scores[1], atol=1e-6)
    np.testing.assert_allclose(scores[0], scores[2], atol=1e-6)
    assert named.score(texts, truth) > coded.score(texts, [codes[y] for y in truth]) + 0.05


def test_a_label_with_only_a_description_is_predicted(tickets, other_tickets):
    rows = [(text, y) for text, y in zip(*tickets, strict=True) if y != "login_problem"]
    model = Classifier().fit(
        *zip(*rows, strict=True), descriptions={"Q9": "Cannot sign in, or forgot the password"}
    )
    chosen = model.predict(other_tickets[0]) == "Q9"
    meant = np.array(other_tickets[1]) == "login_problem"
    assert chosen[meant].mean() > 0.7
    assert chosen[~meant].mean() < 0.05


def test_descriptions_alone_make_a_model():
    model = Classifier().fit([], [], descriptions={0: "Football and tennis", 1: "Baking and food"})
    assert list(model.predict(["He scored a late goal", "Knead the dough"])) == [0, 1]


def test_lone_examples_win_their_paraphrases_beside_a_large_label(other_tickets):
    texts = ["How do I bake sourdough bread?", "My bicycle has a flat tyre", *other_tickets[0]]
    model = Classifier().fit(texts, [0, 1] + [2] * len(other_tickets[0]))
    asked = ["A recipe for a loaf", "The wheel of my bike is punctured", "Where is my order?"]
    assert list(model.predict(asked)) == [0, 1, 2]


def test_it_works_in_pipelines_and_searches(tiny):
    pipeline = make_pipeline(FunctionTransformer(lambda frame: frame["body"]), tiny)
    frame = pd.DataFrame({"body": TEXTS, "id": range(len(TEXTS))})
    assert cross_val_score(pipeline, frame, LABELS, cv=3, error_score="raise").mean() > 0.8
    grid = {"settings": [{"ridge": 1}, {"ridge": 3}]}
    search = GridSearchCV(tiny, grid, cv=2, scoring="neg_log_loss", error_score="raise")
    assert search.fit(np.array(TEXTS), np.array(LABELS)).score(TEXTS, LABELS) > np.log(1 / 3)


def test_every_form_of_input_gives_the_same_model(tiny):
    expected = tiny.fit(TEXTS, LABELS).predict_proba(TEXTS)
    frame = pd.DataFrame({"t": TEXTS, "y": pd.Categorical(LABELS)}).sample(frac=1, random_state=0)
    grouped = {label: list(group["t"]) for label, group in frame.groupby("y")}
    for data in [(frame["t"], frame["y"]), (frame[["t"]], frame["y"].to_numpy()), (grouped,)]:
        np.testing.assert_allclose(tiny.fit(*data).predict_proba(TEXTS), expected, atol=1e-6)


def test_a_missing_label_marks_an_unlabelled_text(tiny):
    pool = tiny_rows(2, seed=5)[0]
    expected = tiny.fit(TEXTS, LABELS, unlabelled=pool).predict_proba(pool)
    tiny.fit(TEXTS + pool, [*LABELS, None, np.nan, pd.NA, " ", "", None])
    np.testing.assert_allclose(tiny.predict_proba(pool), expected, atol=1e-6)
    assert tiny.score(["zinc tin iron"] * 3, ["metal", "boat", None]) == 0.5
    with pytest.raises(HandfulError, match="some weight to a labelled text"):
        tiny.score(["zinc", "oar"], ["metal", None], sample_weight=[0, 1])


@pytest.mark.parametrize("labels", [[False, True], ["Été", "zinc"], [0.5, 2.0], ["007", "7"]])
def test_labels_come_back_with_their_types_after_a_reload(tiny, labels, tmp_path):
    tiny.fit(TEXTS[:12], np.repeat(labels, 6)).save(tmp_path / "model")
    answers = Classifier.load(tmp_path / "model").predict([TEXTS[0], TEXTS[6]]).tolist()
    assert [(y, type(y)) for y in answers] == [(y, type(y)) for y in labels]


def test_alternatives_follow_the_best_label_in_order(tiny):
    (answer,) = tiny.fit(TEXTS, LABELS).predict_details(TEXTS[:1], top_k=5)
    probabilities = [answer.confidence, *(share for _, share in answer.alternatives)]
    assert probabilities == sorted(tiny.predict_proba(TEXTS[:1])[0], reverse=True)


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        ("apple", ["a"], "one string"),
        (["apple", "zinc"], ["a"], "2 texts but 1 label"),
        (["apple", "zinc"], [1, "1"], r"1 \(int\) and '1' \(str\)"),
        (["apple", "zinc"], [None, None], "no examples"),
        (np.array([["a", "b"], ["c", "d"]]), [0, 1], "one column"),
    ],
)
def test_bad_input_is_refused_by_name(tiny, texts, labels, message):
    with pytest.raises(HandfulError, match=message):
        tiny.fit(texts, labels)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"method": "magic"}, "Choose one of: instant"),
        ({"settings": {"rige": 1}}, 'Did you mean "ridge"'),
        ({"settings": {"ridge": 0}}, "greater than 0"),
        ({"settings": {"ridge": "nan"}}, "a finite number"),
        ({"settings": {"pool_rounds": 1.5}}, "a valid integer"),
        ({"random_state": -1}, "seed"),
    ],
)
def test_bad_settings_are_refused_by_name(tiny, parameters, message):
    with pytest.raises(HandfulError, match=message):
        tiny.set_params(**parameters).fit(TEXTS, LABELS)


def test_skipped_rows_conflicts_and_cut_texts_are_reported(tiny):
    with pytest.warns(HandfulWarning, match="label but no text: X.18"):
        tiny.fit([*TEXTS, " "], [*LABELS, "boat"])
    with pytest.warns(HandfulWarning, match="more than one label"):
        tiny.fit([*TEXTS, TEXTS[0]], [*LABELS, "boat"])
    with pytest.warns(HandfulWarning, match="1 text of 3 ran past the 100,000 characters"):
        tiny.predict(["apple " * 31, "apple " * 30, "x" * 5_000_000])


@pytest.mark.parametrize("count", [3, 60])
def test_confidence_is_near_accuracy_on_clear_labels(count):
    things = [f"{size} {thing}" for thing in THINGS for size in ("red", "wooden")][:: 60 // count]
    forms = ["I lost my {}", "How much is the {}?", "A {} for sale", "Mend this {}", "{} wanted"]
    model = Classifier().fit({at: [f.format(t) for f in forms] for at, t in enumerate(things)})
    asked = [f"Have you seen a {thing}?" for thing in things]
    confidence = model.predict_proba(asked).max(axis=1).mean()
    assert confidence == pytest.approx(model.score(asked, range(count)), abs=0.1)


def test_a_text_is_encoded_once_however_many_labels_there_are(tiny, texts_read):
    texts = tiny_rows(170)[0][:500]
    tiny.fit([f"{text} {number}" for number, text in enumerate(texts)], range(500))
    texts_read.clear()
    tiny.predict(["zinc"])
    assert texts_read == ["zinc"]


@pytest.mark.parametrize("method", ["instant", "cat2vec"])
def test_two_processes_make_the_same_model(method, python, tiny_encoder, tmp_path):
    examples = write_jsonl(tmp_path / "a.jsonl", [*TEXTS, *tiny_rows(4, 1)[0]], LABELS)
    for name in "12":
        how = ["-o", name, "--method", method, "--encoder", tiny_encoder]
        python("-m", "handful", "fit", examples, *how, PYTHONHASHSEED=name)
    first, second = (Classifier.load(tmp_path / name).predict_proba(TEXTS) for name in "12")
    np.testing.assert_allclose(first, second, atol=1e-5)


def test_inputs_that_would_be_misread_are_refused_or_named(tiny):
    with pytest.raises(HandfulError, match="A set has no order"):
        tiny.fit({"zinc", "oar"}, ["metal", "boat"])
    for marks in ([[1, 0], [0, 1]], np.eye(2)):
        with pytest.raises(HandfulError, match="one-hot"):
            clone(tiny).set_params(multi_label=True).fit(["zinc", "oar"], marks)
    with pytest.warns(HandfulWarning, match="-1 is taken as a label"):
        tiny.fit(["zinc", "oar", "tin"], [0, 1, -1])


def test_a_polars_frame_with_a_list_column_gives_the_same_model(tiny):
    frame = pl.DataFrame({"text": TEXTS, "tags": [[label] for label in LABELS]})
    expected = clone(tiny).set_params(multi_label=True).fit(TEXTS, LABELS).predict_proba(TEXTS)
    tiny.set_params(multi_label=True).fit(frame.select("text"), frame["tags"])
    np.testing.assert_allclose(tiny.predict_proba(frame["text"]), expected)


def test_names_count_where_scikit_learn_has_turned_labels_into_codes(tickets, tmp_path):
    texts, labels = tickets
    named = Classifier(label_names=sorted({*labels}))
    expected = cross_val_predict(
        named, texts, labels, cv=[(np.arange(30), np.arange(30))], method="predict_proba"
    )
    np.testing.assert_allclose(expected, Classifier().fit(*tickets).predict_proba(texts), atol=1e-4)
    named.fit(texts, np.unique(labels, return_inverse=True)[1]).save(tmp_path / "model")
    np.testing.assert_allclose(
        Classifier.load(tmp_path / "model").partial_fit().predict_proba(texts), expected, atol=1e-4
    )


def test_a_text_that_says_nothing_gets_the_class_balance_and_a_warning(tiny):
    model = tiny.fit(TEXTS[5:14], LABELS[5:14])
    with pytest.warns(HandfulWarning, match="3 texts said nothing"):
        assert model.predict(["n/a", "", None]).tolist() == ["metal"] * 3
    with pytest.warns(HandfulWarning):
        np.testing.assert_allclose(model.predict_proba([""])[0], [*model.balance_.values()])
