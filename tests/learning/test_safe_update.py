"""An update learns from mistakes alone, says how it compares, and can be undone."""

import json
import re
from pathlib import Path

import pytest
from tiny import tiny_rows, write_csv

from handful import Classifier, HandfulError
from handful.learning.load import load_model
from handful.storage.manifest import model_id

TEXTS, LABELS = tiny_rows(6)
TEST = tiny_rows(20, seed=2)


def write(name, texts, labels):
    return write_csv(Path(name), [["text", "label"], *zip(texts, labels, strict=True)])


@pytest.fixture
def folder(run, tiny_encoder):
    run("fit", write("a.csv", TEXTS, LABELS), "-o", "model", "--encoder", tiny_encoder)
    return Path("model")


def test_added_rows_are_recorded_as_corrections_or_checks_and_a_correction_holds(folder, run):
    texts = ["pear plum pear apple", "zinc tin zinc iron", "old new"]
    run("update", folder, "--add", write("b.csv", texts, ["boat", "metal", "filler"]))
    selections = load_model(folder).examples.selections
    assert [*map(selections.get, texts)] == ["correction", "checked", None]
    assert Classifier.load(folder).predict([texts[0], "melon pear grape"]).tolist() == [
        "boat",
        "fruit",
    ]


def test_a_harmful_update_is_named_and_restored(folder, run):
    first, texts = model_id(folder), TEXTS + tiny_rows(10, seed=1)[0]
    swapped = [{"fruit": "metal", "metal": "fruit"}.get(y, y) for y in LABELS + tiny_rows(10)[1]]
    messages = run(
        "update", folder, "--add", write("b.csv", texts, swapped), "--test", write("t.csv", *TEST)
    ).err
    messages = " ".join(messages.split())
    before, after = map(
        float, re.search(r"60 test rows.*?([\d.]+)%.*?([\d.]+)%", messages).groups()
    )
    assert (before > 90, after < 50, "clearly worse" in messages) == (True, True, True)
    second = model_id(folder)
    assert "handful update model --restore" in messages
    run("update", folder, "--restore")
    assert (model_id(folder), model_id(Path("model.previous"))) == (first, second)
    run("update", folder, "--restore")
    assert model_id(folder) == second


def test_held_out_examples_compare_the_two_without_a_test(folder, run):
    messages = " ".join(run("update", folder, "--add", write("b.csv", *TEST)).err.split())
    assert "On the 18 earlier examples" in messages and "On the 60 added rows" in messages
    assert "clearly worse" not in messages


def test_nothing_of_a_users_is_replaced_by_the_previous_model(folder, handful):
    assert "nothing to restore" in handful("update", folder, "--restore").err
    Path("model.previous").mkdir()
    Path("model.previous/notes.txt").write_text("mine")
    first = model_id(folder)
    assert handful("update", folder, "--remove", "boat").status == 2
    assert (model_id(folder), Path("model.previous/notes.txt").read_text()) == (first, "mine")


def test_python_compares_and_restores(tiny_encoder):
    model = Classifier(encoder=tiny_encoder).fit(TEXTS, LABELS)
    with pytest.raises(HandfulError, match="no earlier model"):
        model.restore()
    before = model.predict_proba(TEST[0])
    test = model.partial_fit(remove=["boat"], test=TEST).comparison_.test
    assert (test.rows, test.before > 0.9, test.after <= 2 / 3) == (60, True, True)
    assert test.is_clearly_worse
    assert (model.restore().predict_proba(TEST[0]) == before).all()


def test_the_demos_model_gains_from_its_mistakes_in_the_benchmark(run, tickets, other_tickets):
    rows = [{"text": t, "label": y} for t, y in zip(*other_tickets, strict=True)]
    Path("sheets/demo").mkdir(parents=True)
    Path("sheets/demo/dev.jsonl").write_text("\n".join(map(json.dumps, rows)))
    arguments = "bench", "corrections", "sheets", "--split", "dev", "--start", 4, "--draws", 1
    figures = json.loads(run(*arguments, "--json").out)[0]["figures"]
    assert figures["Updated"] > figures["Saved, without a pool: before"]
    assert figures["Corrected"] >= figures["In the sheet: before"]


def test_an_update_that_adds_nothing_keeps_the_previous_model(folder, run):
    first, added = model_id(folder), write("b.csv", *TEST)
    run("update", folder, "--add", added)
    assert "nothing was changed" in run("update", folder, "--add", added).err
    assert model_id(Path("model.previous")) == first
