"""What holds for every method. A plug-in's methods are tested too, if its package is installed."""

import copy
import json
import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from exported import run_export
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from tiny import SMALL_EPISODES, read_csv, tiny_rows, write_jsonl

from handful import Classifier, HandfulError, pretrain
from handful.methods.registry import EPISODIC, method_names

TEXTS, LABELS = tiny_rows(6)
QUERIES, TRUTH = tiny_rows(10, seed=1)


@pytest.fixture(scope="module", params=[*method_names(), "protonet+mi", "maml+mi", "mlman+mi"])
def unfitted(request, tiny_encoder, tmp_path_factory):
    method, *additions = request.param.split("+")
    if method not in EPISODIC:
        return Classifier(method, encoder=tiny_encoder)
    folder = tmp_path_factory.mktemp("pretrained")
    how = {"extractor": bool(additions), "mi": 1e-3 if additions else 0, "encoder": tiny_encoder}
    texts, labels = tiny_rows(12, seed=3)
    how["validation"] = texts, [f"another {label}" for label in labels]
    pretrain(*tiny_rows(20, seed=2), output=folder, method=method, settings=SMALL_EPISODES, **how)
    return Classifier(method, pretrained=folder)


@pytest.fixture(scope="module")
def fitted(unfitted):
    return clone(unfitted).fit(TEXTS, LABELS)


def test_it_learns(fitted):
    assert fitted.score(QUERIES, TRUTH) >= 0.8


def test_columns_follow_the_classes(fitted):
    probabilities = fitted.predict_proba(QUERIES)
    assert list(fitted.classes_) == ["boat", "fruit", "metal"]
    assert list(fitted.classes_[probabilities.argmax(axis=1)]) == list(fitted.predict(QUERIES))
    assert [p.label for p in fitted.predict_details(QUERIES)] == list(fitted.predict(QUERIES))
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


def test_a_text_scores_the_same_alone_and_in_any_batch(fitted):
    together = fitted.predict_proba(QUERIES)
    np.testing.assert_allclose(fitted.predict_proba(QUERIES[::-1])[::-1], together, atol=1e-4)
    np.testing.assert_allclose(fitted.predict_proba(QUERIES[:1]), together[:1], atol=1e-4)


def test_blank_and_odd_texts_stay_aligned_and_finite(fitted):
    texts = ["", None, float("nan"), "  ", "🙂", "half \ud83d", QUERIES[0]]
    assert np.isfinite(fitted.predict_proba(texts)).all()
    assert [p.source for p in fitted.predict_details(texts)] == ["blank"] * 4 + ["model"] * 3
    assert fitted.predict_proba([]).shape == (0, 3)
    assert len(fitted.predict([])) == 0


def test_a_fit_repeats_whatever_the_order_of_rows_and_leaves_random_state_alone(fitted, unfitted):
    import torch

    def states():
        return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()  # noqa: NPY002

    before = states()
    again = clone(unfitted).fit(TEXTS[::-1], LABELS[::-1])
    assert states() == before
    np.testing.assert_allclose(
        again.predict_proba(QUERIES), fitted.predict_proba(QUERIES), atol=1e-5
    )


def test_a_moved_model_gives_the_same_scores(fitted, tmp_path):
    fitted.save(tmp_path / "model")
    loaded = Classifier.load(shutil.move(tmp_path / "model", tmp_path / "moved"))
    assert loaded.method == fitted.method
    np.testing.assert_allclose(
        loaded.predict_proba(QUERIES), fitted.predict_proba(QUERIES), atol=1e-5
    )


def test_a_fitted_estimator_can_be_copied_and_shared_between_threads(fitted):
    expected = fitted.predict_proba(QUERIES)
    with ThreadPoolExecutor(4) as threads:
        for probabilities in threads.map(copy.deepcopy(fitted).predict_proba, [QUERIES] * 8):
            np.testing.assert_allclose(probabilities, expected, atol=1e-5)


@pytest.mark.filterwarnings("ignore:The unlabelled texts were not used")
def test_labels_keep_their_values_with_unequal_examples_and_a_pool(unfitted, tmp_path):
    codes = {"fruit": 40, "metal": 7, "boat": -3}
    model = clone(unfitted).fit(TEXTS[3:], [codes[y] for y in LABELS[3:]], unlabelled=QUERIES)
    model.save(tmp_path / "model")
    answers = Classifier.load(tmp_path / "model").predict_details(QUERIES)
    assert {type(answer.label) for answer in answers} == {int}
    assert np.mean([a.label == codes[y] for a, y in zip(answers, TRUTH, strict=True)]) > 0.6


def test_one_label_and_unfitted_use_are_refused(unfitted):
    with pytest.raises(HandfulError, match="only one label"):
        clone(unfitted).fit(TEXTS[:6], LABELS[:6])
    with pytest.raises(NotFittedError):
        unfitted.predict(QUERIES)


def test_every_command_works(unfitted, fitted, handful, tmp_path):
    train = write_jsonl(tmp_path / "train.jsonl", TEXTS, LABELS)
    test = write_jsonl(tmp_path / "test.jsonl", QUERIES, TRUTH)
    write_jsonl(tmp_path / "texts.jsonl", QUERIES)
    how = ["--method", unfitted.method, "--encoder", unfitted.encoder]
    how += ["--pretrained", unfitted.pretrained] if unfitted.pretrained else []
    assert handful("fit", train, "-o", "model", *how).status == 0
    assert handful("predict", "model", test, "-o", "out.csv").status == 0
    assert [r["prediction"] for r in read_csv(tmp_path / "out.csv")] == [*fitted.predict(QUERIES)]
    figures = json.loads(handful("evaluate", "model", test, "--json").out)
    assert figures["accuracy"] == pytest.approx(fitted.score(QUERIES, TRUTH))
    assert handful("classify", train, test, "-o", "all.csv", *how).status == 0
    assert np.mean([r["prediction"] == r["label"] for r in read_csv(tmp_path / "all.csv")]) >= 0.8
    assert handful("report", "model", test).status == 0
    assert len(handful("suggest", "texts.jsonl", "--model", "model", "-n", 4).out.splitlines()) == 5
    assert handful("update", "model", "--rename", "boat", "ship").status == 0
    answer = handful(
        "predict", "model", "--text", "keel hull sail mast", "--explain", "--format", "jsonl"
    )
    assert json.loads(answer.out)["prediction"] == "ship"
    assert "(ship)" in json.loads(answer.out)["nearest_examples"][0]


@pytest.mark.filterwarnings("ignore:.*too few to teach")
def test_it_can_be_compressed(fitted):
    assert fitted.compress(tiny_rows(40, seed=5)[0]).score(QUERIES, TRUTH) >= 0.8


def test_an_export_gives_the_same_answers_or_is_refused(fitted, tmp_path):
    fitted.save(tmp_path / "model")
    if json.loads((tmp_path / "model/manifest.json").read_text())["scorer"]["kind"] == "episodic":
        with pytest.raises(HandfulError, match=r"cannot be exported.*own network"):
            fitted.export(tmp_path / "onnx")
    else:
        fitted.export(tmp_path / "onnx")
        probabilities = run_export(tmp_path / "onnx", QUERIES)["probabilities"]
        np.testing.assert_allclose(probabilities, fitted.predict_proba(QUERIES), atol=5e-3)
