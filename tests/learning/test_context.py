"""Columns beside the text. The texts tell boats from the rest, and the stars tell more."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from tiny import rated_rows, read_csv, tiny_rows, write_csv

from handful import Classifier, HandfulError, HandfulWarning, Project
from handful.core.context import Levels

ROWS, TRUTH = rated_rows(60)
NEW, NEW_TRUTH = rated_rows(20, seed=1)


@pytest.fixture(scope="module")
def model(tiny_encoder):
    return Classifier(encoder=tiny_encoder, context_column="stars").fit(ROWS, TRUTH)


def write(name, rows, labels):
    cells = ([row["text"], row["stars"], y] for row, y in zip(rows, labels, strict=True))
    return write_csv(Path(name), [["text", "stars", "label"], *cells])


def share_right(rows, truth):
    return np.mean([row["prediction"] == y for row, y in zip(rows, truth, strict=True)])


def test_a_rating_tells_what_the_text_cannot(model, tiny_encoder):
    plain = Classifier(encoder=tiny_encoder).fit([row["text"] for row in ROWS], TRUTH)
    assert plain.score([row["text"] for row in NEW], NEW_TRUTH) < 0.8
    assert model.score(pd.DataFrame(NEW), NEW_TRUTH) > 0.95
    assert cross_val_score(model, pd.DataFrame(ROWS), TRUTH, cv=2).min() > 0.95


def test_a_method_that_ignores_the_context_says_so(tiny_encoder):
    model = Classifier("xent", encoder=tiny_encoder, context_column="stars")
    with pytest.warns(HandfulWarning, match="xent method reads the texts alone, and ignores stars"):
        model.set_params(settings={"epochs": 1, "min_steps": 1}).fit(ROWS[:6], TRUTH[:6])


def test_a_missing_or_unseen_value_leaves_the_texts_own_answer(model):
    text = NEW[0]["text"]
    with pytest.warns(HandfulWarning, match="also uses stars"):
        alone = model.predict_proba([text])
    scores = model.predict_proba([{"text": text, "stars": s} for s in (None, "", np.nan, 9, "?")])
    np.testing.assert_allclose(scores, np.tile(alone, (5, 1)), atol=1e-4)


def test_a_value_is_known_however_it_is_written():
    assert {*Levels.of(["5"] * 3).codes(["5", "5.0", " 5 ", "5,0"]).tolist()} == {1}
    assert Levels.of(["Web", "web ", "WEB", "Ann Lee"]).values == ["web"]
    ranges = Levels.of([str(price) for price in range(100)])
    assert ranges.codes(["-5", "3.5", "1000", "", "free"]).tolist() == [1, 1, 8, 0, 0]


def test_context_survives_saving_an_update_and_compression(model, tmp_path):
    model.save(tmp_path / "model")
    loaded = Classifier.load(tmp_path / "model")
    np.testing.assert_allclose(loaded.predict_proba(NEW), model.predict_proba(NEW), atol=1e-5)
    assert pickle.loads(pickle.dumps(model)).score(NEW, NEW_TRUTH) > 0.95
    assert loaded.partial_fit(rename={"boat": "ship"}).predict(NEW[:4]).tolist() == NEW_TRUTH[:4]
    with pytest.warns(HandfulWarning, match="too few"):
        assert model.compress(ROWS + NEW).score(NEW, NEW_TRUTH) > 0.9


def test_context_serves_several_labels_a_row(tiny_encoder):
    model = Classifier(encoder=tiny_encoder, multi_label=True, context_column="stars")
    assert model.fit(ROWS, [[y] for y in TRUTH]).score(NEW, [[y] for y in NEW_TRUTH]) > 0.9


def test_the_commands_remember_a_context_column(run, tiny_encoder):
    write("a.csv", ROWS + NEW, TRUTH + [""] * len(NEW))
    write("new.csv", NEW, NEW_TRUTH)
    run("classify", "a.csv", "-o", "b.csv", "--context-column", "Stars", "--encoder", tiny_encoder)
    assert "--context-column Stars" in " ".join(run("classify", "b.csv", "-o", "c.csv").err.split())
    assert "own assumption" in " ".join(run("count", "c.csv", "--by", "stars").err.split())
    assert share_right(read_csv(Path("c.csv"))[len(ROWS) :], NEW_TRUTH) > 0.95
    counts = json.loads(run("count", "c.csv", "--json").out)["counts"]
    assert [line["predicted"] for line in counts] == pytest.approx([80] * 3, abs=2)
    run("fit", "c.csv", "-o", "model")
    run("predict", "model", "new.csv", "-o", "d.csv")
    assert share_right(read_csv(Path("d.csv")), NEW_TRUTH) > 0.95
    assert json.loads(run("evaluate", "model", "new.csv", "--json").out)["accuracy"] > 0.95
    assert "also uses Stars" in run("predict", "model", "--text", "pear").err


def test_another_files_examples_and_a_projects_batches_bring_their_context(run, tiny_encoder):
    write("a.csv", ROWS, TRUTH)
    write("b.csv", NEW, [""] * len(NEW))
    options = "--context-column", "stars", "--encoder", tiny_encoder
    run("classify", "a.csv", "b.csv", "-o", "out.csv", *options)
    assert share_right(read_csv(Path("out.csv")), NEW_TRUTH) > 0.95
    run("add", "p.handful", "a.csv", "b.csv")
    rows = Project("p.handful").classify(context_column="stars", encoder=tiny_encoder)
    assert share_right(rows[len(ROWS) :], NEW_TRUTH) > 0.95


@pytest.mark.parametrize(
    ("column", "message"),
    [("strs", 'no column "strs"'), ("label", "holds the texts, their"), ("text", "holds the")],
)
def test_a_column_that_cannot_be_context_is_refused(column, message, handful, tiny_encoder):
    sheet = write("a.csv", ROWS, TRUTH)
    ended = handful("fit", sheet, "-o", "m", "--context-column", column, "--encoder", tiny_encoder)
    assert (ended.status, message in ended.err) == (2, True)
    with pytest.raises(HandfulError, match="must have columns"):
        Classifier(context_column=column).fit(["a", "b"], [0, 1])


def test_one_text_may_have_another_label_in_another_context(model, recwarn, tmp_path):
    rows = [{"text": "old new", "stars": 1}, {"text": "old new", "stars": 5}]
    model.save(tmp_path / "model")
    updated = Classifier.load(tmp_path / "model").partial_fit(rows[:1], ["boat"])
    updated.partial_fit(rows[1:], ["fruit"]).save(tmp_path / "model")
    assert not recwarn
    assert Classifier.load(tmp_path / "model").predict(rows).tolist() == ["boat", "fruit"]


def test_a_column_of_ids_is_said_to_be_useless(tiny_encoder):
    rows = [{"text": row["text"], "id": f"A{at}"} for at, row in enumerate(ROWS)]
    with pytest.warns(HandfulWarning, match="cannot use it"):
        Classifier(encoder=tiny_encoder, context_column="id").fit(rows, TRUTH)


def test_context_helps_with_several_labels_a_row_beside_a_pool(tiny_encoder):
    rows, labels = rated_rows(30)
    pool = [{"text": text, "stars": 1} for text in tiny_rows(9, seed=3)[0]]
    model = Classifier(encoder=tiny_encoder, multi_label=True, context_column="stars")
    model.fit(rows, [[label] for label in labels], unlabelled=pool)
    low, high = model.predict_proba([{"text": "pear plum", "stars": n} for n in (1, 5)])
    metal = list(model.classes_).index("metal")
    assert high[metal] > low[metal] + 0.2


def test_a_fit_without_examples_takes_its_columns_from_the_unlabelled_rows(tiny_encoder):
    model = Classifier(encoder=tiny_encoder, context_column="stars")
    model.fit([], labels=sorted({*TRUTH}), unlabelled=ROWS)
    one_text = [{"text": NEW[0]["text"], "stars": stars} for stars in (1, 5)]
    assert not np.allclose(*model.predict_proba(one_text))
