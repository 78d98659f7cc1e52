import json
from dataclasses import replace
from pathlib import Path

import exported
import numpy as np
import onnx
import pytest
from exported import run_export
from tiny import tiny_rows, write_tiny_encoder

from handful import Classifier, HandfulError

TEXTS, LABELS = tiny_rows(4)
QUERIES = [*tiny_rows(3, seed=1)[0], " zinc ", "☃", "oar pear " * 40]

pytestmark = pytest.mark.filterwarnings("ignore::handful.HandfulWarning")


def reading_openings(model):
    """Make a model read only the opening of a long text, as an export does."""
    fitted = model._model
    model._model = replace(fitted, preparation=replace(fitted.preparation, reading="opening"))
    return model


def assert_same_answers(model, folder):
    model.export(folder)
    short = run_export(folder, QUERIES[:-1])["probabilities"]
    np.testing.assert_allclose(short, model.predict_proba(QUERIES[:-1]), atol=2e-4)
    model = reading_openings(model)
    outputs = run_export(folder, QUERIES)
    np.testing.assert_allclose(outputs["probabilities"], model.predict_proba(QUERIES), atol=2e-4)
    answers = model.predict_details(QUERIES, abstain=True)
    if model.other is None:
        assert outputs["in_scope"].tolist() == [answer.source == "model" for answer in answers]
    return outputs


def test_onnx_runtime_alone_gives_the_same_answers(
    ticket_model, other_tickets, handful, python, tmp_path
):
    texts = [
        *other_tickets[0][:40],
        "Hi",
        "Ünïcödé ☃ is the name of it, and it costs £5 我的",
        "my parcel is late " * 200,
    ]
    assert handful("export", ticket_model, "-o", "onnx").status == 0
    probabilities = np.array(
        json.loads(python(exported.__file__, "onnx", *texts).out)["probabilities"]
    )
    model, labels = Classifier.load(ticket_model), json.loads(Path("onnx/labels.json").read_text())
    assert [labels[at] for at in probabilities.argmax(axis=1)] == list(model.predict(texts))
    expected = [
        *model.predict_proba(texts[:-1]),
        *reading_openings(model).predict_proba(texts[-1:]),
    ]
    np.testing.assert_allclose(probabilities, expected, atol=0.02)
    graph = onnx.load(tmp_path / "onnx" / "model.onnx")
    onnx.checker.check_model(graph, full_check=True)
    assert {node.domain for node in graph.graph.node} == {""}


@pytest.mark.parametrize(
    ("family", "pooling"),
    [("bert", "cls"), ("roberta", "max"), ("distilbert", "lasttoken"), ("mpnet", "mean")],
)
def test_each_family_and_pooling_is_exported_with_its_prefix(family, pooling, tmp_path):
    folder = write_tiny_encoder(tmp_path / "e5-tiny", family, initializer_range=0.3)
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling" / "config.json").write_text(json.dumps({"pooling_mode": pooling}))
    model = Classifier(encoder=folder, precision="float32").fit(TEXTS, LABELS)
    assert_same_answers(model, tmp_path / "onnx")


def test_a_catch_all_a_word_limit_and_a_compressed_model_are_exported(tiny_encoder, tmp_path):
    how = {"encoder": tiny_encoder, "precision": "float32", "settings": {"max_words": 4}}
    model = Classifier("cat2vec", other="metal", **how).fit(TEXTS, LABELS)
    assert_same_answers(model, tmp_path / "onnx")
    assert_same_answers(model.compress(tiny_rows(20, seed=2)[0]), tmp_path / "onnx")


def test_with_several_labels_a_row_the_export_says_which_apply(tiny_encoder, tmp_path):
    model = Classifier(encoder=tiny_encoder, multi_label=True, precision="float32")
    applies = assert_same_answers(model.fit(TEXTS, LABELS), tmp_path / "onnx")["applies"]
    assert [set(model.classes_[row]) for row in applies] == [*map(set, model.predict(QUERIES))]


def test_what_cannot_be_exported_says_why_and_no_file_is_lost(tiny_encoder, tmp_path):
    with pytest.raises(HandfulError, match="windows"):
        Classifier(encoder=tiny_encoder, window=10).fit(TEXTS, LABELS).export(tmp_path / "onnx")
    model = Classifier(encoder=tiny_encoder).fit(TEXTS, LABELS)
    with pytest.raises(HandfulError, match="cascade"):
        model.compress(tiny_rows(20)[0], cascade=True).export(tmp_path / "onnx")
    (tmp_path / "model.onnx").write_text("mine")
    with pytest.raises(HandfulError, match="left alone"):
        model.export(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
