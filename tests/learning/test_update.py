import shutil

import numpy as np
import pytest
from sklearn.base import clone
from tiny import tiny_rows, write_csv, write_jsonl, write_tiny_encoder

from handful import Classifier, HandfulError, HandfulWarning

TEXTS, LABELS = tiny_rows(4)
QUERIES = tiny_rows(3, seed=1)[0]
NAMES = ["fruit", "metal", "boat"]
CODES = [*map(NAMES.index, LABELS)]


def assert_same(one, other, texts=QUERIES):
    assert list(one.classes_) == list(other.classes_)
    np.testing.assert_allclose(one.predict_proba(texts), other.predict_proba(texts), atol=1e-4)


@pytest.fixture
def tiny(tiny_encoder):
    return lambda *method, **how: Classifier(*method, encoder=tiny_encoder, **how)


def test_adding_equals_a_fresh_fit_and_reads_only_what_is_new(
    tickets, other_tickets, ticket_model, texts_read
):
    pool, model = other_tickets[0], Classifier.load(ticket_model)
    texts, labels = [pool[0], "Do you sell gift cards?"], [other_tickets[1][0], "gifts"]
    texts_read.clear()
    model.partial_fit(texts, labels)
    assert sorted(texts_read) == sorted([texts[1], "gifts", "topic: gifts", "This is about gifts."])
    fresh = Classifier().fit(tickets[0] + texts, tickets[1] + labels, unlabelled=pool)
    assert_same(model, fresh, pool)
    assert model.estimate_ == fresh.estimate_


def test_removing_an_added_label_restores_the_first_scores(tiny):
    first = tiny().partial_fit(TEXTS[:8], LABELS[:8], classes=["fruit", "metal"])
    model = tiny().fit(TEXTS[:8], LABELS[:8]).partial_fit(TEXTS[8:], LABELS[8:])
    assert_same(model, tiny().fit(TEXTS, LABELS))
    assert_same(model.partial_fit(remove=["boat"]), first)


@pytest.mark.parametrize(
    "names", [{"boat": "hull"}, {"boat": "metal"}, {"boat": "metal", "metal": "boat"}]
)
def test_a_rename_a_merge_and_a_swap_each_equal_a_fresh_fit(tiny, names):
    renamed = tiny().fit(TEXTS, LABELS).partial_fit(rename=names)
    assert_same(renamed, tiny().fit(TEXTS, [names.get(label, label) for label in LABELS]))


@pytest.mark.parametrize(
    ("rename", "names"),
    [
        ({0: 1, 1: 0}, {0: "metal", 1: "fruit", 2: "boat"}),
        ({0: 7}, {7: "fruit", 1: "metal", 2: "boat"}),
        ({2: 1}, {0: "fruit", 1: "metal"}),
        ({0: "pear", 1: "zinc", 2: "oar"}, None),
    ],
)
def test_the_name_of_a_code_follows_it_to_another_code(tiny, rename, names):
    renamed = tiny(label_names=NAMES).fit(TEXTS, CODES).partial_fit(rename=rename)
    assert_same(renamed, tiny(label_names=names).fit(TEXTS, [rename.get(y, y) for y in CODES]))


def test_a_code_that_first_comes_in_an_update_has_its_name(tiny):
    model = tiny(label_names=NAMES).fit(TEXTS[:8], CODES[:8]).partial_fit(TEXTS[8:], CODES[8:])
    assert_same(model, tiny(label_names=NAMES).fit(TEXTS, CODES))


def test_a_test_that_is_not_a_pair_is_refused(tiny):
    with pytest.raises(HandfulError, match="test is not a pair"):
        tiny().fit(TEXTS, LABELS).partial_fit(test=QUERIES)


@pytest.mark.parametrize("several", [False, True])
def test_a_new_label_for_a_known_text_replaces_the_old_one(tiny, several):
    model = tiny(multi_label=several).fit(TEXTS, LABELS).partial_fit(TEXTS[:1], ["boat"])
    assert_same(model, tiny(multi_label=several).fit(TEXTS, ["boat", *LABELS[1:]]))


def test_the_catch_all_follows_its_new_name(tiny):
    model = tiny(other="boat").fit(TEXTS, LABELS).partial_fit(rename={"boat": "rest"})
    assert_same(model, tiny(other="rest").fit(TEXTS, [y.replace("boat", "rest") for y in LABELS]))


def test_a_catch_all_does_not_pass_its_part_to_a_label_that_it_joins(tiny):
    model = tiny(other="boat").fit(TEXTS, LABELS)
    with pytest.warns(HandfulWarning, match="is now none"):
        model.partial_fit(rename={"boat": "metal"})
    assert_same(model, clone(model).fit(TEXTS, [y.replace("boat", "metal") for y in LABELS]))
    assert model.other is None


def test_a_tuned_model_is_trained_again_from_where_it_started(tmp_path, handful):
    start = write_tiny_encoder(tmp_path / "start")
    first = Classifier("cat2vec", encoder=start).fit(TEXTS[:8], LABELS[:8], unlabelled=QUERIES)
    first.save("model")
    with pytest.warns(HandfulWarning, match="Give them with `unlabelled`"):
        model = Classifier.load("model").partial_fit(TEXTS[8:], LABELS[8:])
    assert_same(model, Classifier("cat2vec", encoder=start).fit(TEXTS, LABELS))
    shutil.move(start, "moved")
    command = ["update", "model", "--rename", "fruit", "pear"]
    assert "Name it with --encoder" in handful(*command).err
    assert handful(*command, "--encoder", "moved").status == 0


def test_the_command_matches_labels_as_a_sheet_spells_them(tiny, handful, tmp_path):
    tiny().fit(TEXTS, [{"fruit": 7, "metal": 8, "boat": 9}[y] for y in LABELS]).save("model")
    write_csv(
        tmp_path / "more.csv", [["text", "label"], ["tin", "8"], ["old new", "12"], ["a", ""]]
    )
    changes = ["--add", "more.csv", "--rename", "7", "1", "--rename", "9", "8"]
    assert "New labels: 1, 12" in handful("update", "model", *changes, "-o", "next").err
    assert Classifier.load("next").classes_.tolist() == [1, 8, 12]
    assert Classifier.load("model").classes_.tolist() == [7, 8, 9]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ([], "nothing to change"),
        (["--remove", "bot"], 'no label "bot"'),
        (["--remove", "boat", "--remove", "metal"], "only one label"),
        (["--remove", "boat", "--rename", "boat", "ship"], "both removed and renamed"),
        (["--rename", "boat", " "], "blank label"),
        (["--rename", "boat"], "takes two labels"),
        (["--rename", "boat", "a", "--rename=boat", "b"], "renamed twice"),
        (["--no-examples"], "Give -o"),
        (["--other", "rest"], "to be the catch-all"),
        (["--add", "blank.jsonl"], "Fill in its label column"),
    ],
)
def test_a_mistake_leaves_the_model_as_it_was(tiny, handful, tmp_path, change, message):
    tiny().fit(TEXTS, LABELS).save("model")
    write_jsonl(tmp_path / "blank.jsonl", ["tin"], [""])
    before = (tmp_path / "model/manifest.json").read_text()
    ended = handful("update", "model", *change)
    assert (ended.status, message in ended.err) == (2, True)
    assert (tmp_path / "model/manifest.json").read_text() == before


def test_a_bare_string_is_not_read_letter_by_letter(tiny):
    with pytest.raises(HandfulError, match="Pass a list"):
        tiny().fit(TEXTS, LABELS).partial_fit(remove="boat")
